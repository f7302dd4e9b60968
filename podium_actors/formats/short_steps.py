"""device-devtools' form of a step, `{"tap": "id:pay"}`, rewritten in the form with `action`."""

import difflib
from collections.abc import Callable
from typing import Any

from pydantic.alias_generators import to_camel

from podium_actors.errors import excerpt
from podium_actors.formats.project_config import Config

Keys = dict[str, Any]

EXPECT_MS = 3000
_SWIPE_TO_SCROLL = {"down": "up", "up": "down", "left": "right", "right": "left"}
_APP_ACTIONS: dict[str, Keys] = {
    "launch": {"action": "launch"},
    "restart": {"action": "launch", "restart": True},
    "terminate": {"action": "terminate"},
    "stop": {"action": "terminate"},
    "install": {"action": "install"},
    "state": {"action": "appState"},
}
_CHANGES = {
    "grant": "grant",
    "allow": "grant",
    "revoke": "revoke",
    "deny": "revoke",
    "reset": "reset",
}
_ANSWERS = {"accept": True, "allow": True, "dismiss": False, "deny": False}
_RENAMED = {
    "into": "target",
    "max_swipes": "maxSwipes",
    "bundle_id": "bundleId",
    "package": "bundleId",
    "vars": "env",
    "params": "env",
}
# Beside another verb, these are its options.
_ALSO_OPTIONS = ("expect", "scroll")


def _selector(given: object) -> object:
    if isinstance(given, int) or (isinstance(given, str) and given.strip("[] ").isdecimal()):
        raise ValueError(
            "a uid lasts only until the next snapshot, so use a selector (text:42 for a number)"
        )
    return given


def _tap(given: object, _: Config) -> Keys:
    if isinstance(given, list) and len(given) == 2:
        return {"action": "tap", "x": given[0], "y": given[1]}
    if isinstance(given, dict):
        return {**given, "action": "tap"}
    return {"action": "tapText", "target": _selector(given)}


def _swipe(given: object, config: Config) -> Keys:
    if isinstance(given, list) and len(given) == 4:
        path = zip(("startX", "startY", "endX", "endY"), given, strict=True)
        return {"action": "swipe", **dict(path)}
    return {"action": "swipe", "direction": given, "maxSwipes": config.scroll.max_swipes}


def _scroll(given: object, config: Config) -> Keys:
    direction = "down" if given is True else given
    if not isinstance(direction, str) or direction not in _SWIPE_TO_SCROLL:
        raise ValueError("scroll takes up, down, left or right")
    return _swipe(_SWIPE_TO_SCROLL[direction], config)


def _wait(given: object, config: Config) -> Keys:
    timeout_ms = round(config.timeouts.wait_seconds * 1000)
    return {"action": "waitFor", "target": _selector(given), "timeoutMs": timeout_ms}


def _expect(given: object, config: Config) -> Keys:
    return {**_wait(given, config), "timeoutMs": EXPECT_MS}


def _back(given: object, _: Config) -> Keys:
    if given is False:
        raise ValueError("back takes true")
    return {"action": "key", "key": "back"}


def _app(given: object, _: Config) -> Keys:
    if not isinstance(given, str) or given not in _APP_ACTIONS:
        raise ValueError("app takes launch, restart, terminate, install or state")
    return dict(_APP_ACTIONS[given])


def _settings(given: object, _: Config) -> Keys:
    if not isinstance(given, dict):
        raise ValueError('settings takes conditions, as in {"appearance": "dark"}')  # noqa: TRY004 - the caller's data
    return {**{to_camel(str(name)): value for name, value in given.items()}, "action": "set"}


def _permission(given: object, _: Config) -> Keys:
    if isinstance(given, str) and given in _ANSWERS:
        return {"action": "alert", "accept": _ANSWERS[given]}
    if not isinstance(given, dict):
        raise ValueError(  # noqa: TRY004 - as above
            "permission takes grant, revoke or reset with a name, or accept or dismiss for a prompt"
        )
    changes = {name: _CHANGES.get(str(change), change) for name, change in given.items()}
    return {"action": "set", "permissions": changes}


def _paired(step: Keys) -> Keys:
    """A setting with its `value`, or a permission's change with its `name`, as one object."""
    if isinstance(name := step.get("settings"), str) and "value" in step:
        return {k: v for k, v in step.items() if k != "value"} | {"settings": {name: step["value"]}}
    for key in ("name", "service"):
        if isinstance(change := step.get("permission"), str) and isinstance(step.get(key), str):
            return {k: v for k, v in step.items() if k != key} | {"permission": {step[key]: change}}
    return step


_VERBS: dict[str, Callable[[Any, Config], Keys]] = {
    "tap": _tap,
    "type": lambda text, _: {"action": "type", "text": text},
    "swipe": _swipe,
    "scroll": _scroll,
    "back": _back,
    "key": lambda key, _: {"action": "key", "key": key},
    "wait": _wait,
    "expect": _expect,
    "app": _app,
    "settings": _settings,
    "permission": _permission,
    "open": lambda url, _: {"action": "openUrl", "url": url},
    "screenshot": lambda to, _: {"action": "screenshot", "saveTo": None if to is True else to},
    "read": lambda target, _: {"action": "read", "target": None if target is True else target},
    "flow": lambda name, _: {"action": "flow", "name": name},
}


def is_short(step: object) -> bool:
    return isinstance(step, dict) and step.get("action") is None and bool(step.keys() & _VERBS)


def is_on_the_app(keys: Keys) -> bool:
    """Whether a step in the long form takes the flow's app, unless it names one."""
    per_app = keys.get("action") == "set" and "permissions" in keys
    return per_app or keys.get("action") in ("launch", "terminate", "install", "appState")


def in_long_form(step: object, config: Config) -> Keys:
    """Raises `ValueError`, whose text repeats no value of the step."""
    if not isinstance(step, dict):
        raise ValueError("a step is an object")  # noqa: TRY004 - it is the caller's data
    if step.get("action") is not None:
        return dict(step)
    step = _paired(step)
    verbs = [key for key in step if key in _VERBS and (step[key] is not None or key == "back")]
    verbs = [verb for verb in verbs if verb not in _ALSO_OPTIONS] or verbs
    if len(verbs) > 1:
        raise ValueError(f"it has the verbs {' and '.join(verbs)}, and a step has one")
    if not verbs:
        close = [c for key in list(step)[:9] for c in difflib.get_close_matches(key[:20], _VERBS)]
        hint = f" (did you mean {close[0]}?)" if close else ""
        raise ValueError(f"it needs an action, or one of the keys {', '.join(_VERBS)}{hint}")
    keys = _VERBS[verbs[0]](step[verbs[0]], config)
    rest = {str(key): value for key, value in step.items() if key not in (verbs[0], "action")}
    options = {_RENAMED.get(key, key): value for key, value in rest.items()}
    if "timeout" in options:
        seconds = options.pop("timeout")
        if not isinstance(seconds, int | float) or not 0 <= seconds <= 600:
            raise ValueError("timeout is in seconds, up to 600")
        options["timeoutMs"] = round(seconds * 1000)
    if keys["action"] not in ("tap", "tapText", "type", "key", "swipe"):
        options.pop("snapshot", None)  # only an action changes the screen
    if clash := (options.keys() & {k for k, v in keys.items() if v}) - {"timeoutMs", "maxSwipes"}:
        raise ValueError(f"{excerpt(min(clash), 40)} is already given by {verbs[0]}")
    return keys | options
