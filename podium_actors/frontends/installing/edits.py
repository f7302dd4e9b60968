"""The changes to a client's files, as text in and text out. Each can be taken back."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from podium_actors.errors import PodiumError, excerpt, invalid
from podium_actors.formats import jsonc
from podium_actors.frontends.installing.clients import Client

NAME = "podium-actors"
_BEGIN, _END = f"<!-- {NAME} -->", f"<!-- /{NAME} -->"
_POINTER = f"""{_BEGIN}
To run, look at or test the app on a device, use the {NAME} MCP tools. Read the output of
`{NAME} guide` first. Do not call a change done until you have seen it on a screen.
{_END}
"""
_BLOCK = re.compile(rf"(?:\r?\n)?{_BEGIN}.*?{_END}(?:\r?\n)?", re.DOTALL)


def with_server(path: Path, client: Client, entry: Mapping[str, Any] | None, text: str) -> str:
    """None takes it out. What the user has added to our entry, such as `env`, stays."""
    if entry is None and NAME not in text:  # so it does not matter whether it parses
        return text
    try:
        if path.suffix == ".toml":
            return _in_toml(text, client, entry)
        return _in_json(text if text.strip() else "{}\n", client.key, entry)
    except json.JSONDecodeError as error:
        raise _unreadable(path, f"line {error.lineno}: {error.msg}") from None
    except (TOMLKitError, TypeError, ValueError, RecursionError) as error:
        raise _unreadable(path, str(error)) from None


def _unreadable(path: Path, why: str) -> PodiumError:
    return invalid(
        f"{path} was left as it is: {excerpt(why)}.", "Correct the file, then try again."
    )


def _earlier(config: object, key: str) -> Mapping[str, Any]:
    for name in (key, NAME):
        config = config.get(name, {}) if isinstance(config, Mapping) else None
    if not isinstance(config, Mapping):
        raise TypeError(f"it should hold an object, with one named {key} in it")
    return config


def _in_json(text: str, key: str, entry: Mapping[str, Any] | None) -> str:
    earlier = _earlier(jsonc.loads(text), key)
    if entry is not None:
        for name, value in entry.items() if earlier else ():
            if earlier.get(name) != value:
                text = jsonc.with_member(text, (key, NAME, name), value)
        return text if earlier else jsonc.with_member(text, (key, NAME), entry)
    if not earlier:
        return text
    text = jsonc.without_member(text, (key, NAME))
    return (
        jsonc.without_member(text, (key,))
        if f'"{key}": {{}}' in text and not jsonc.loads(text)[key]
        else text
    )


def _in_toml(text: str, client: Client, entry: Mapping[str, Any] | None) -> str:
    key = client.key
    config: Any = tomlkit.parse(text)
    earlier = _earlier(config, key)
    if entry is None and not earlier:
        return text
    if entry is None:
        del config[key][NAME]
    elif earlier:
        config[key][NAME].update(entry)
    else:
        config.setdefault(key, tomlkit.table(is_super_table=True))[NAME] = {
            **entry,
            **client.first_keys,
        }
    changed = tomlkit.dumps(config)
    changed = changed.rstrip() + "\n" if entry is None and changed.strip() else changed
    return re.sub(r"\r?\n", "\r\n", changed) if "\r\n" in text else changed


def with_pointer(text: str, *, wanted: bool) -> str:
    if not wanted:
        return _BLOCK.sub("", text)
    if _BLOCK.search(text):
        return text
    block = "\n" * bool(text) + _POINTER
    return text + (block.replace("\n", "\r\n") if "\r\n" in text else block)
