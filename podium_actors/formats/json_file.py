"""A JSON file that a person wrote, and what is wrong with it in their terms."""

import json
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from podium_actors.errors import PodiumError, excerpt, invalid
from podium_actors.formats.user_text import MAX_BYTES, complaint_of, pasting_mistake

M = TypeVar("M", bound=BaseModel)

MAX_NESTING = 32
_IN_OUR_WORDS = {
    "model_type": "should be an object",
    "missing": "is missing",
    "extra_forbidden": "is not known",
}


def parse_json(text: str, source: object) -> Any:  # noqa: ANN401 - whatever the file holds
    if not text.strip():
        raise invalid(f"{source} is empty.", "Write its JSON, or delete the file.")
    try:
        parsed = json.loads(text, object_pairs_hook=_without_repeats)
        require_shallow(parsed)
    except json.JSONDecodeError as error:
        raise pasting_mistake(text, str(source), error.lineno) or invalid(
            f"{source}, line {error.lineno}, column {error.colno}: {error.msg}.",
            "Correct the file. JSON has double quotes, no comments, and no trailing comma.",
        ) from None
    except RecursionError:
        raise invalid(f"{source} nests over {MAX_NESTING} deep.", "Flatten it.") from None
    except ValueError as error:
        raise invalid(f"{source}: {excerpt(str(error), 120)}.", "Correct the file.") from None
    return parsed


def require_shallow(value: object) -> None:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        level = [
            child
            for holder in level
            if isinstance(holder, list | dict)
            for child in (holder.values() if isinstance(holder, dict) else holder)
        ]
        if not level:
            return
    raise ValueError(f"it nests over {MAX_NESTING} deep")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'the key "{key}" comes twice in one object')
        found[key] = value
    return found


def render_json(value: object, target: object) -> bytes:
    """For a file that is committed and compared. It refuses what could not be read back."""
    text = json.dumps(value, indent=2, ensure_ascii=False) + "\n"
    data = text.encode(errors="backslashreplace")
    if len(data) > MAX_BYTES:
        raise invalid(f"{target} would be larger than {MAX_BYTES:,} bytes.", "Split it.")
    parse_json(text, target)
    return data


def shaped(model: type[M], value: object, source: object) -> M:
    """The error never repeats a value, which may be a secret."""
    try:
        return model.model_validate(value)
    except ValidationError as error:
        problem = error.errors(include_url=False, include_input=False)[0]
    where = excerpt(".".join(map(str, problem["loc"])), 80) or "its content"
    raise invalid(
        f"{source}: {where} {complaint_of(problem, _IN_OUR_WORDS)}.", "Correct that value."
    )


def from_the_future(source: object, version: object) -> PodiumError:
    return invalid(
        f"{source} has format version {version}, which this release cannot read.",
        "Upgrade podium-actors.",
    )
