"""Comparing a JSON answer with what was expected. Each mismatch starts with its path."""

import json
import re
from collections.abc import Iterator
from typing import Any

from podium_actors.errors import excerpt
from podium_actors.formats.redaction import redact_json

ABSENT: Any = object()
_PATH = re.compile(r'(?:\$\.?)?((?:(?:^|\.|(?<=\$\.))[^.\[\]]+|\[\d{1,9}\]|\["[^"]*"\])*)')
_PART = re.compile(r'\[(\d+)\]|\["([^"]*)"\]|([^.\[\]]+)')
_TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}


def parts_of(path: str) -> list[str | int]:
    """Of `data.items[0].type`. A key that holds a dot is written `["a.b"]`."""
    if not (match := _PATH.fullmatch(path)):
        raise ValueError("should look like data.items[0].type")
    return [int(index) if index else odd or key for index, odd, key in _PART.findall(match[1])]


def value_at(value: Any, path: str) -> Any:  # noqa: ANN401 - any JSON
    for part in parts_of(path):
        if isinstance(value, list) and str(part).isdecimal() and int(part) < len(value):
            value = value[int(part)]
        elif isinstance(value, dict) and part in value:
            value = value[part]
        else:
            return ABSENT
    return value


def type_of(value: object) -> str:
    return _TYPES[type(value)]


def same(one: object, other: object) -> bool:
    """Python takes `true` for 1, and JSON does not."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same(v, other[k]) for k, v in one.items())
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same, one, other))
    return type_of(one) == type_of(other) and one == other


def shown(value: object, path: str) -> str:
    """Masked if any name on the way to it is a secret's."""
    names = [key for _, odd, plain in _PART.findall(path) if (key := odd or plain)]
    for name in reversed(names):
        value = {name: value}
    masked = redact_json(value)
    for name in names:
        masked = masked[name] if isinstance(masked, dict) else masked
    return excerpt(json.dumps(masked, ensure_ascii=False), 80)


def differences(expected: object, actual: object, path: str = "") -> Iterator[tuple[str, object]]:
    """Each with the value that was found. Objects match as subsets, and null accepts any value."""
    here = path or "$"
    if actual is ABSENT:
        yield f"{here}: is missing", actual
    elif expected is None:
        return
    elif isinstance(expected, dict) and isinstance(actual, dict):
        for key, value in expected.items():
            inner = f"{path}.{key}" if path else key
            yield from differences(value, actual.get(key, ABSENT), inner)
    elif isinstance(expected, list) and isinstance(actual, list):
        if len(expected) != len(actual):
            yield f"{here}: expected {len(expected)} items, got {len(actual)}", None
        for i, pair in enumerate(zip(expected, actual, strict=False)):
            yield from differences(*pair, f"{path}[{i}]")
    elif not same(expected, actual):
        yield f"{here}: expected {shown(expected, path)}, got {shown(actual, path)}", actual
