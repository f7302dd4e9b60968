"""A command's keys checked against its model, with the line and the likely fix of a mistake."""

from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from podium_actors.automation.flow.stage import varies
from podium_actors.errors import excerpt, invalid
from podium_actors.formats.user_text import MistakeError, closest, complaint_of
from podium_actors.formats.user_yaml import line_of
from podium_actors.ui.select.maestro import Query, Written

W = TypeVar("W", bound=Written)

SEE_THE_SHEET = "cheat_sheet shows how each command is written."
_IN_YAML_TERMS = {
    "model_type": "should have keys, indented below it",
    "dict_type": "should have keys, indented below it",
    "list_type": 'should be a list, each item beginning with "- "',
    "string_type": "should be one text, in quotes if it is empty or holds a colon or brackets",
    "int_parsing": "should be a whole number",
    "float_parsing": "should be a number",
    "bool_parsing": "should be true or false",
    "missing": "is missing",
}
_CONDITION_KEYS = ("platform", "visible", "notVisible", "true")


def check(model: type[Written], given: object, name: str, file: str, line: int) -> list[str]:
    """Returns the keys that are nothing like ours, which a newer Maestro may know."""
    try:
        model.model_validate(given)
    except ValidationError as error:
        details = error.errors(include_url=False)
    else:
        return []
    foreign = []
    for detail in sorted(details, key=lambda d: d["type"] != "extra_forbidden"):
        at, place = line_of(given, detail["loc"], line), _place(name, detail["loc"])
        if detail["type"] == "extra_forbidden":
            if fix := _instead(model, detail["loc"]):
                raise MistakeError(file, at, f"{place} is not an option.", fix)
            foreign.append(place)
        elif not _decided_later(detail):
            raise MistakeError(file, at, f"{place} {_problem(detail)}.", SEE_THE_SHEET)
    return foreign


def build(model: type[W], name: str, given: object) -> W:
    """Once its variables have their values, which the error does not repeat."""
    try:
        return model.model_validate(given)
    except ValidationError as error:
        detail = error.errors(include_url=False, include_input=False)[0]
    raise invalid(
        f"With its variables filled in, {_place(name, detail['loc'])} {_problem(detail)}.",
        "Pass what it needs in env: a variable that is not set reads as undefined.",
    )


def _decided_later(detail: ErrorDetails) -> bool:
    shape = detail["type"] in ("model_type", "dict_type", "list_type")
    return isinstance(detail["input"], str) and varies(detail["input"]) and not shape


def _place(name: str, path: Sequence[Any]) -> str:
    return excerpt(".".join([name, *map(str, path)]), 120)


def _problem(detail: ErrorDetails) -> str:
    return complaint_of(detail, _IN_YAML_TERMS)


def _instead(model: type[Written], path: Sequence[Any]) -> str | None:
    key = str(path[-1])
    if key == "when":
        return "Put the command among the commands of a runFlow that has this when."
    if len(path) > 1 and path[-2] in ("when", "while"):
        meant = closest(key, _CONDITION_KEYS)
        return f"Did you mean {meant}?" if meant else f"Use {', '.join(_CONDITION_KEYS)}."
    owner = model if len(path) == 1 else Query
    if meant := closest(key, (f.alias or name for name, f in owner.model_fields.items())):
        return f"Did you mean {meant}?"
    if key == "timeout" and issubclass(owner, Query):
        return "To choose how long to wait, put an extendedWaitUntil before it."
    if key in ("text", "id"):
        return f"A selector does not belong here. {SEE_THE_SHEET}"
    return None
