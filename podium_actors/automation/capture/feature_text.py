"""A feature spec's YAML or JSON, as data."""

import json
from contextlib import suppress
from typing import Any

from podium_actors.formats.json_file import parse_json
from podium_actors.formats.user_yaml import Items, Map, load_document, retyped, typed_scalar

# Under these keys an unquoted 9.90 or 404 is text, as it was written.
_TEXTS = frozenset({
    "name", "description", "flow", "id", "text", "accessibilityLabel", "params", "headers", "body",
    "pathContains", "bodyContains", "requestBodyContains", "contains",
})  # fmt: skip
# What is under these is the app's JSON, whatever its keys are called.
_APP_DATA = frozenset({"jsonBody", "jsonPatch", "expectedFields", "equals", "payload", "extras"})


def data_of(text: str, name: str) -> Any:  # noqa: ANN401 - not validated yet
    if name.lower().endswith(".json"):
        return parse_json(text, name)
    with suppress(ValueError, RecursionError):  # YAML has neither JSON's escaped pairs nor its 1e3
        json.loads(text)
        return parse_json(text, name)
    return _typed(load_document(text, name, typed=False))


def _typed(value: Any) -> Any:  # noqa: ANN401 - any data
    def part(key: Any) -> Any:  # noqa: ANN401 - a key or an index
        inner = value[key]
        if key in _TEXTS:
            return inner
        if key in value.unquoted and isinstance(inner, str):
            return typed_scalar(inner)
        return retyped(inner) if key in _APP_DATA else _typed(inner)

    if isinstance(value, Map):
        return {key: part(key) for key in value}
    return list(map(part, range(len(value)))) if isinstance(value, Items) else value
