"""One step that holds `{{ variables }}`: checking it without their values, and filling it in."""

import functools
import json
import re
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Annotated, Any, get_args

from pydantic import Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from podium_actors.automation.basic_steps import Step
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.saved.reading import ReadStep
from podium_actors.automation.vocabulary import AnyStep
from podium_actors.errors import PodiumError, excerpt, invalid
from podium_actors.formats.user_text import complaint_of
from podium_actors.formats.variables import PLACEHOLDER, fill, map_texts, names_in
from podium_actors.ui.select.relations import RELATIONS

_IN_OUR_WORDS = {"missing": "is required", "extra_forbidden": "is not an option of this step"}
_TARGETS = ("target", "expect", "until")
_FORM = re.compile(r"\s*(?:id|label|text|kind|screen):\s*")
_STRING_OR_RELATION = re.compile(rf'"(?:[^"\\]|\\.)*"|(\s@(?:{"|".join(RELATIONS)})\s)')


@functools.cache
def _adapter() -> TypeAdapter[Step | OwnStep]:
    kinds = get_args(AnyStep)[0] | ReadStep
    by_action: Any = Annotated[kinds, Field(discriminator="action")]
    return TypeAdapter(by_action)


def built(keys: Mapping[str, Any], values: Mapping[str, str], where: str) -> Step | OwnStep:
    filled = {
        key: _filled_target(value, values.__getitem__)
        if key in _TARGETS and isinstance(value, str)
        else map_texts(value, lambda text: fill(text, values.__getitem__))
        for key, value in keys.items()
    }
    try:
        return _adapter().validate_python(filled)
    except ValidationError as error:
        raise _wrong(error.errors(include_url=False, include_input=False)[0], where) from None


def check(keys: Mapping[str, Any], where: str) -> None:
    """As far as that is possible before the values are known."""
    try:
        _adapter().validate_python(dict(keys))
    except ValidationError as error:
        for problem in error.errors(include_url=False, include_input=False):
            field = str(problem["loc"][1]) if len(problem["loc"]) > 1 else ""
            about_a_text = problem["type"] in ("value_error", "literal_error", "enum")
            if not (about_a_text and any(names_in(keys.get(field)))):
                raise _wrong(problem, where) from None


def _wrong(problem: ErrorDetails, where: str) -> PodiumError:
    field = excerpt(".".join(map(str, problem["loc"][1:])), 60)
    what = complaint_of(problem, _IN_OUR_WORDS)
    if (problem["type"], field) == ("missing", "bundleId"):
        what += ", or the project's app.package or app.bundle_id"
    if problem["type"] == "union_tag_invalid":
        what = f"needs an action, one of {problem['ctx']['expected_tags']}, 'flow'"
    return wrong_step(where, f"{field} {what}".strip())


def wrong_step(where: str, what: str) -> PodiumError:
    return invalid(f"{where}: {what}.", "Correct that step. Steps are counted from 0.")


def _filled_target(template: str, value_of: Callable[[str], str]) -> str:
    """A value is only ever text to look for, even if it holds `@below` or a quote."""
    pieces, done = [], 0
    for match in _STRING_OR_RELATION.finditer(template):
        if match[1]:
            pieces += [_filled_term(template[done : match.start()], value_of), match[1]]
            done = match.end()
    return "".join(pieces) + _filled_term(template[done:], value_of)


def _filled_term(term: str, value_of: Callable[[str], str]) -> str:
    if not PLACEHOLDER.search(term):
        return term
    form = _FORM.match(term)
    rest = term[form.end() if form else 0 :].strip()
    with suppress(ValueError):
        rest = json.loads(rest) if rest.startswith('"') else rest
    text = fill(rest, value_of)
    # A variable that is the whole term may say what kind of term it is.
    if not form and PLACEHOLDER.fullmatch(rest) and (form := _FORM.match(text)):
        text = text[form.end() :]
    return (form[0] if form else "") + json.dumps(text, ensure_ascii=False)
