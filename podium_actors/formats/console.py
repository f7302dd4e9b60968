"""A JavaScript console's events, as the lines that a developer would see."""

import re
from collections.abc import Mapping
from typing import Any

import msgspec

MAX_LINE = 4_000
_SPECIFIER = re.compile("%[sdifoOc%]")
_COLOUR = re.compile(r"\x1b\[[\d;]{0,20}m")
_SEVERITY = {"warning": 1, "warn": 1, "error": 2, "assert": 2}

Remote = Mapping[str, Any]  # CDP's RemoteObject


class Line(msgspec.Struct, frozen=True, gc=False):
    level: str
    ts: float  # milliseconds since the epoch, by the app's clock
    text: str

    def at_least(self, level: str) -> bool:
        return _SEVERITY.get(self.level, 0) >= _SEVERITY.get(level, 0)


def console_line(method: str, params: Mapping[str, Any], now_ms: float) -> Line | None:
    """None for an event of another kind."""
    try:
        if method == "Runtime.consoleAPICalled":
            level, text = str(params.get("type", "log"))[:20], _formatted(params.get("args") or [])
        elif method == "Runtime.exceptionThrown":
            details = params["exceptionDetails"]
            thrown = details.get("exception")
            level, text = "error", f"Uncaught {_shown(thrown)}" if thrown else str(details["text"])
        else:
            return None
    except (AttributeError, KeyError, TypeError):
        level, text = str(params.get("type", "error"))[:20], str(params)
    if len(text) > MAX_LINE:
        text = f"{text[:MAX_LINE]}… (+{len(text) - MAX_LINE})"
    if "\x1b" in text:
        text = _COLOUR.sub("", text)
    ts = params.get("timestamp")
    return Line(level, ts if isinstance(ts, int | float) else now_ms, text)


def _formatted(arguments: list[Remote]) -> str:
    words = [_shown(argument) for argument in arguments]
    if len(words) < 2 or arguments[0].get("type") != "string" or "%" not in words[0]:
        return " ".join(words)
    rest = words[:0:-1]

    def fill(specifier: re.Match[str]) -> str:
        if specifier[0] == "%%" or not rest:
            return specifier[0].replace("%%", "%")
        word = rest.pop()
        return "" if specifier[0] == "%c" else word

    return " ".join([_SPECIFIER.sub(fill, words[0]), *reversed(rest)])


def _shown(remote: Remote) -> str:
    if "value" in remote:
        value = remote["value"]
        return value if isinstance(value, str) else msgspec.json.encode(value).decode()
    preview = remote.get("preview")
    if preview and remote.get("subtype") in (None, "array"):
        is_array = remote.get("subtype") == "array"
        members = [_member(member, is_array=is_array) for member in preview.get("properties", ())]
        inner = ", ".join([*members, "…"] if preview.get("overflow") else members)
        return f"[{inner}]" if is_array else f"{{{inner}}}"
    return str(remote.get("description") or remote.get("unserializableValue") or remote["type"])


def _member(member: Remote, *, is_array: bool) -> str:
    value = str(member.get("value", member["type"]))
    if member["type"] == "string":
        value = msgspec.json.encode(value).decode()
    return value if is_array else f"{member['name']}: {value}"
