"""A project's `config.json`, in device-devtools' format. Keys that we do not use are kept."""

import copy
import difflib
import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from podium_actors.errors import excerpt, invalid
from podium_actors.formats.json_file import shaped

VERSION = 1


def _as_text(value: object) -> object:
    return json.dumps(value) if isinstance(value, int | float) else value


Text = Annotated[str, BeforeValidator(_as_text)]


class _Section(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _blank_means_unset(cls, data: object) -> object:
        if not isinstance(data, dict):
            return data
        return {key: value for key, value in data.items() if value not in (None, "")}


class DeviceKeys(_Section):
    udid: Text = ""
    serial: Text = ""
    kind: Literal["auto", "device", "simulator", "emulator"] = "auto"


class AppKeys(_Section):
    bundle_id: str = ""
    package: str = ""


class WdaKeys(_Section):
    team_id: Text = ""


class TimeoutKeys(_Section):
    wait_seconds: float = Field(15, ge=0, le=120)


class ScrollKeys(_Section):
    max_swipes: int = Field(15, ge=1, le=100)


class LogKeys(_Section):
    network_pattern: str = ""
    exclude_subsystems: list[str] = Field(default_factory=lambda: ["com.apple.*"])


class PathKeys(_Section):
    flows_dir: str = "flows"


class Config(_Section):
    platform: Literal["", "ios", "android"] = ""
    device: DeviceKeys = Field(default_factory=DeviceKeys)
    app: AppKeys = Field(default_factory=AppKeys)
    wda: WdaKeys = Field(default_factory=WdaKeys)
    timeouts: TimeoutKeys = Field(default_factory=TimeoutKeys)
    scroll: ScrollKeys = Field(default_factory=ScrollKeys)
    logs: LogKeys = Field(default_factory=LogKeys)
    paths: PathKeys = Field(default_factory=PathKeys)
    vars: dict[str, Text | None] = Field(default_factory=dict)

    @property
    def udid(self) -> str | None:
        return self._for_the_platform(self.device.udid, self.device.serial)

    @property
    def app_id(self) -> str | None:
        return self._for_the_platform(self.app.bundle_id, self.app.package)

    def admits(self, platform: str, udid: str) -> bool:
        """Whether a device of `device_list` is of the project's platform and kind."""
        virtual = {"simulator": platform == "ios-sim", "emulator": udid.startswith("emulator-")}
        kinds = {"auto": True, "device": platform != "browser" and not any(virtual.values())}
        return platform.startswith(self.platform) and (kinds | virtual)[self.device.kind]

    def _for_the_platform(self, ios: str, android: str) -> str | None:
        return {"ios": ios, "android": android}.get(self.platform, ios or android) or None


def filled_in(given: Mapping[str, Any]) -> dict[str, Any]:
    """With every key that is missing, and nothing changed."""
    whole = dict(given)
    for key, default in {"version": VERSION, **Config().model_dump()}.items():
        held = whole.setdefault(key, default)
        if isinstance(default, dict) and isinstance(held, dict):
            whole[key] = held | {name: v for name, v in default.items() if name not in held}
    return whole


def dotted_keys(config: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    for key, value in config.items():
        if isinstance(value, dict) and value:
            yield from dotted_keys(value, f"{prefix}{key}.")
        else:
            yield prefix + key


def value_at(config: Mapping[str, Any], key: str) -> Any:  # noqa: ANN401 - any JSON value
    value: Any = config
    for part in key.split("."):
        if not isinstance(value, dict) or part not in value:
            raise KeyError(key)
        value = value[part]
    return value


def no_such_key(config: Mapping[str, Any], key: str) -> str:
    known = list(dotted_keys(config))
    close = difflib.get_close_matches(key[:80], known, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return f"There is no key {excerpt(key, 80)}.{hint} The keys: {excerpt(', '.join(known), 900)}."


def with_value(given: Mapping[str, Any], key: str, text: str, *, new: bool) -> dict[str, Any]:
    """The value takes the type of the one that it replaces."""
    whole, parts = filled_in(given), key.split(".")
    try:
        value = _typed_like(value_at(whole, key), text, key)
    except KeyError:
        if not all(parts) or not (new or parts[:-1] == ["vars"]):
            raise invalid(no_such_key(whole, key), "Pass new: true to add a key.") from None
        value = text
    changed = holder = copy.deepcopy(dict(given))
    for part in parts[:-1]:
        if holder.get(part) in (None, ""):
            holder[part] = {}
        holder = holder[part]
        if not isinstance(holder, dict):
            raise invalid(f"{part} holds a value, not keys.", "Choose another key.")
    holder[parts[-1]] = value
    shaped(Config, changed, "The new configuration")
    return changed


def _typed_like(old: object, text: str, key: str) -> object:
    if old is None or isinstance(old, str):
        return text
    if isinstance(old, list) and not text.lstrip().startswith("["):
        return [item.strip() for item in text.split(",") if item.strip()]
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        value = None
    if _kind(value) != _kind(old):
        raise invalid(f"{key} holds {_kind(old)}.", f"Give {_kind(old)}, written as in JSON.")
    return value


def _kind(value: object) -> str:
    kinds = {bool: "true or false", int: "a number", float: "a number", list: "a list"}
    return "an object" if isinstance(value, dict) else kinds.get(type(value), "text")
