"""Writes what `make docs` derives: the tools' reference and schemas, and the plugin's skills."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from podium_actors.frontends.playbooks import SKILLS, playbooks
from podium_actors.runtime.files import write_atomically
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import INDEX, SCHEMAS, declared, render_index, render_schemas
from podium_actors.tools.declaration import Effect, Tool
from podium_actors.tools.schema import input_schema

_EFFECTS = {
    Effect.READS: "Read-only.",
    Effect.SETS: "Not destructive.",
    Effect.ACTS: "May destroy.",
}
_BOUNDS = {"minimum": "from", "maximum": "to", "minItems": "from", "maxItems": "to"}
_HEAD = """# Tools

Generated from the tools' declarations by `make docs`. [Using the tools](usage.md) explains
selectors, waits, errors and limits. Required arguments are in bold. A result also has `status`;
keys that hold nothing are left out.
"""


def render() -> str:
    lines, tools = [_HEAD], declared().values()
    for toolset in dict.fromkeys(tool.toolset for tool in tools):
        lines += [f"## Toolset `{toolset}`", ""]
        for tool in tools:
            if tool.toolset == toolset:
                lines += _tool(tool)
    lines += ["## Settings", "", "| Variable | Default | Effect |", "|---|---|---|"]
    for field in Settings.model_fields.values():
        if field.description:
            default = field.default if field.default and not field.default_factory else ""
            lines.append(f"| `{field.alias}` | {default} | {field.description} |")
    return "\n".join(lines) + "\n"


def _tool(tool: Tool) -> Iterator[str]:
    yield from (f"### `{tool.name}`", "", f"{tool.description} {_EFFECTS[tool.effect]}", "")
    if rows := list(_rows(input_schema(tool.arguments))):
        yield from ("| Argument | Type | Default | Notes |", "|---|---|---|---|", *rows, "")
    yield from (f"Returns {_keys(tool.result)}.", "")


def _rows(schema: dict[str, Any], prefix: str = "") -> Iterator[str]:
    required = schema.get("required", ())
    for name, field in sorted(schema["properties"].items(), key=lambda kv: kv[0] not in required):
        label = f"**`{prefix}{name}`**" if name in required else f"`{prefix}{name}`"
        kind = field.get("type", "any")
        kind = ", ".join(f"`{v}`" for v in field.get("enum", ())) or (
            kind if isinstance(kind, str) else " or ".join(kind)
        )
        bounds = " ".join(f"{word} {field[key]}" for key, word in _BOUNDS.items() if key in field)
        default = json.dumps(field["default"]) if "default" in field else ""
        notes = "; ".join(filter(None, [field.get("description"), bounds])).replace("|", "\\|")
        yield f"| {label} | {kind} | {default} | {notes} |"
        inner, mark = (field["items"], "[].") if "items" in field else (field, ".")
        if "properties" in inner:
            yield from _rows(inner, f"{prefix}{name}{mark}")


def _keys(result: type[BaseModel]) -> str:
    return ", ".join(
        f"`{f.alias}`"
        for name, f in result.model_fields.items()
        if name != "status" and not f.exclude
    )


if __name__ == "__main__":
    write_atomically(Path(sys.argv[1]), render().encode())
    for skill in SKILLS:
        write_atomically(Path("skills", skill, "SKILL.md"), playbooks()[skill].skill().encode())
    write_atomically(INDEX, render_index().encode())
    write_atomically(SCHEMAS, render_schemas().encode())
