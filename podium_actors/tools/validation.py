"""Wrong arguments, explained without repeating their values, which may be secrets."""

import difflib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import msgspec
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from podium_actors.errors import excerpt, invalid
from podium_actors.tools.declaration import Arguments, Tool

_SHOWN = 5


def validate(tool: Tool, given: Mapping[str, Any]) -> Arguments:
    _require_whole_characters(tool, given)
    try:
        return tool.arguments.model_validate(dict(given))
    except ValidationError as error:
        details = error.errors(include_url=False, include_input=False)
    names = [field.alias or name for name, field in tool.arguments.model_fields.items()]
    problems = [_explain(detail, names) for detail in details[:_SHOWN]]
    if len(details) > _SHOWN:
        problems.append(f"and {len(details) - _SHOWN} more")
    raise invalid(
        f"Wrong arguments for {tool.name}: {'; '.join(problems)}.",
        f"Correct them and call again. It takes: {', '.join(names) or 'no arguments'}.",
    )


def _require_whole_characters(tool: Tool, given: Mapping[str, Any]) -> None:
    """JSON cannot bring half a surrogate pair, but Python can, and no device could be sent one."""
    try:
        with suppress(TypeError, OverflowError, RecursionError):  # the model explains those
            msgspec.json.encode(given)
    except UnicodeEncodeError:
        raise invalid(
            f"An argument of {tool.name} holds a character that is not valid Unicode.",
            "Check the encoding of the text that it came from.",
        ) from None


def _explain(detail: ErrorDetails, names: list[str]) -> str:
    parts = (f"[{part}]" if isinstance(part, int) else f".{part}" for part in detail["loc"])
    where = excerpt("".join(parts).lstrip("."), 80)
    if detail["type"] == "missing":
        return f"{where} is required"
    if detail["type"] == "extra_forbidden":
        close = difflib.get_close_matches(where, names, n=1)
        return f"{where} is not an argument" + (f" (did you mean {close[0]}?)" if close else "")
    if detail["type"] in ("union_tag_invalid", "union_tag_not_found"):
        expected = detail.get("ctx", {}).get("expected_tags")
        return f"{where} needs an action" + (f", one of {expected}" if expected else "")
    what = detail["msg"].removeprefix("Value error, ").replace("Input should", "should")
    return f"{where} {what}".strip()
