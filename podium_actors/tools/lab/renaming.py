"""Ids and paths, as each side of the hop spells them."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from podium_actors.tools.declaration import Arguments
from podium_actors.tools.lab.names import ROUTING_KEYS
from podium_actors.tools.lab.needs import APP_DATA, path_fields, paths_of_step
from podium_actors.tools.lab.wire import Json

_HOSTED_KEYS = frozenset({*ROUTING_KEYS, "nextCursor"})
_PATH_KEYS = ("path", "Path", "savedTo", "screenshot", "trace", "junit", "file", "Dir", "folder")
# What is under these is an app's or a page's own.
_FOREIGN = APP_DATA | {
    *("result", "value", "values", "output", "har", "header", "elements", "logs", "target"),
    *("headers", "requestHeaders", "responseHeaders", "matcher", "properties"),
    *("expected", "actual"),
}


@cache
def path_keys(model: type[Arguments]) -> tuple[str, ...]:
    return tuple(model.model_fields[name].alias or name for name in path_fields(model))


def with_paths(model: type[Arguments], given: Json, change: Callable[[str], str]) -> Json:
    """Also those of steps. Any other is relative, or is refused by the worker."""
    changed = dict(given)
    for key in path_keys(model):
        if value := given.get(key):
            changed[key] = list(map(change, value)) if isinstance(value, list) else change(value)
    if "steps" in given:
        changed["steps"] = _of_steps(given["steps"], change)
    return changed


def _of_steps(value: Any, change: Callable[[str], str]) -> Any:  # noqa: ANN401 - JSON
    if isinstance(value, list):
        return [_of_steps(each, change) for each in value]
    if not isinstance(value, dict):
        return value
    changed = {
        key: inner if key in APP_DATA else _of_steps(inner, change) for key, inner in value.items()
    }
    for key, paths in paths_of_step(value).items():
        changed[key] = list(map(change, paths)) if key == "paths" else change(paths[0])
    return changed


def paths_named(value: Any, key: str = "") -> Iterator[str]:  # noqa: ANN401 - JSON
    if isinstance(value, dict):
        for name, inner in value.items():
            if name not in _FOREIGN:
                yield from paths_named(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from paths_named(inner, key)
    elif isinstance(value, str) and key.endswith(_PATH_KEYS) and "\0" not in value:
        yield value


def hosted(value: Any, host: str, key: str = "") -> Any:  # noqa: ANN401 - JSON
    """With the host before each name that a later call may bring back."""
    if key in _FOREIGN:
        return value
    if isinstance(value, dict):
        return {name: hosted(inner, host, name) for name, inner in value.items()}
    if isinstance(value, list):
        return [hosted(inner, host, key) for inner in value]
    return f"{host}/{value}" if value and isinstance(value, str) and key in _HOSTED_KEYS else value
