"""Reading a flow's file."""

import re
from dataclasses import dataclass
from typing import Any

from podium_actors.sandbox.arguments import ProgramError


@dataclass(frozen=True, slots=True)
class Flow:
    name: str
    app_id: str
    tags: list[str]
    commands: list[tuple[str, Any]]
    """Each name, with its argument. Every scalar is a string."""


def parse(text: str, name: str, variables: dict[str, str]) -> Flow:
    import yaml  # noqa: PLC0415 - most sandboxes never run a flow

    try:
        documents = list(yaml.load_all(text, yaml.BaseLoader))
    except yaml.YAMLError as error:
        raise ProgramError(f"> Parsing Failed\n\n{error}") from None
    if len(documents) != 2 or not isinstance(documents[0], dict):
        raise ProgramError("> Config Section Required")
    header, items = documents
    if "appId" not in header and "url" not in header:
        raise ProgramError("> Config Field Required: appId")
    if not isinstance(items, list):
        raise ProgramError("> Commands Section Required")
    variables = _filled(variables, {}) | (header.get("env") or {})
    commands: list[tuple[str, Any]] = []
    for item in _filled(items, variables):
        if isinstance(item, dict) and len(item) == 1:
            commands += item.items()
        elif isinstance(item, str):
            commands.append((item, ""))
        else:
            raise ProgramError(f"> Invalid Command Format: {item}")
    app_id = _filled(header.get("appId", ""), variables)
    return Flow(header.get("name", name), app_id, header.get("tags") or [], commands)


def _filled(value: Any, variables: dict[str, str]) -> Any:  # noqa: ANN401 - any YAML
    """`${...}` is JavaScript to Maestro. Here it can only name a variable."""
    if isinstance(value, dict):
        return {key: _filled(each, variables) for key, each in value.items()}
    if isinstance(value, list):
        return [_filled(each, variables) for each in value]

    def fill(found: re.Match[str]) -> str:
        return found[0][1:] if found[1] else variables.get(found[2].strip(), "undefined")

    return re.sub(r"(\\?)\$\{([^$}]*)\}", fill, value)
