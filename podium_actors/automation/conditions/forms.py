"""Conditions, events and launch options as callers write them, in a tool or in a step."""

import json
import re
from collections.abc import Callable, Collection
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from podium_actors.automation.confinement import READ
from podium_actors.devices.controls import CONDITIONS, CallAction, Extra, LaunchOptions, Value
from podium_actors.formats.text_sizes import SIZES, STEPS
from podium_actors.models import Input

MAX_CLIPBOARD = 100_000
MAX_PUSH_BYTES = 4096
MAX_SMS = 1000
MAX_MEDIA = 20
MAX_WAYPOINTS = 100
MAX_PERMISSIONS = 50
MAX_OPTIONS = 50  # of each kind, for one launch
MAX_OPTION_LENGTH = 4000
SENSORS = (
    "acceleration", "gyroscope", "magnetic-field", "orientation", "temperature", "proximity",
    "light", "pressure", "humidity",
)  # fmt: skip
KEYS = (
    "HOME", "BACK", "ENTER", "APP_SWITCH", "VOLUME_UP", "VOLUME_DOWN", "DELETE", "TAB", "ESCAPE",
    "MENU", "SEARCH", "POWER", "DPAD_UP", "DPAD_DOWN", "DPAD_LEFT", "DPAD_RIGHT", "DPAD_CENTER",
    "NOTIFICATIONS", "MEDIA_PLAY_PAUSE", "MEDIA_STOP", "MEDIA_NEXT", "MEDIA_PREVIOUS",
)  # fmt: skip
_SIGNAL = ("searching", "failed", "active")
_STATUS_BAR: dict[str, tuple[str, ...] | range | None] = {
    "time": None,
    "operatorName": None,
    "dataNetwork": (
        "hide", "wifi", "3g", "4g", "lte", "lte-a", "lte+", "5g", "5g+", "5g-uwb", "5g-uc",
    ),
    "wifiMode": _SIGNAL,
    "cellularMode": (*_SIGNAL, "notSupported"),
    "wifiBars": range(4),
    "cellularBars": range(5),
    "batteryState": ("charging", "charged", "discharging"),
    "batteryLevel": range(101),
}  # fmt: skip
_EVENT_TAKES = {
    "push": ("payload", "bundle_id"),
    "sms": ("number", "text"),
    "call": ("number", "call_action"),
    "match": (None, "finger_id"),
    "mismatch": (None,),
    "liftFinger": (None,),
    "media": ("paths",),
    "key": ("key",),
    "rotate": (None,),
}  # the first is required


def rule(holds: Callable[[Any], object], must: str) -> AfterValidator:
    """A limit that is checked, but costs nothing in the listing."""

    def check(value: object) -> object:
        if not holds(value):
            raise ValueError(f"must {must}")
        return value

    return AfterValidator(check)


def like(pattern: str, must: str) -> AfterValidator:
    return rule(lambda text: re.fullmatch(pattern, text, re.ASCII), must)


def _status_bar(fields: dict[str, Any]) -> dict[str, Any]:
    for name, value in fields.items():
        if name not in _STATUS_BAR:
            raise ValueError(f"takes only {', '.join(_STATUS_BAR)}")
        match _STATUS_BAR[name]:
            case None if not (isinstance(value, str) and re.fullmatch(r"[^\0-\x1f]{0,64}", value)):
                raise ValueError(f"{name} must be one line of at most 64 characters")
            case range() as span if type(value) is not int or value not in span:
                raise ValueError(f"{name} must be a whole number from 0 to {span[-1]}")
            case tuple() as words if value not in words:
                raise ValueError(f"{name} must be one of {', '.join(words)}")
    return fields


def _proxy(text: str) -> str:
    if text == "none":
        return text
    address = re.fullmatch(r"(?:http://)?([A-Za-z0-9][A-Za-z0-9.-]{0,252}):([0-9]{1,5})/?", text)
    if not address or not 0 < int(address[2]) < 65536:
        raise ValueError("must be host:port, without a user or a password, or none")
    return f"{address[1]}:{int(address[2])}"


def _is_size(size: float | str) -> bool:
    return size in (*SIZES, *STEPS) if isinstance(size, str) else 0.25 <= size <= 5


def _is_route(points: list[list[float]]) -> bool:
    on_earth = all(len(p) == 2 and abs(p[0]) <= 90 and abs(p[1]) <= 180 for p in points)
    return on_earth and len(points) != 1 and len(points) <= MAX_WAYPOINTS


def _are_sensors(sensors: dict[str, list[float]]) -> bool:
    return all(
        name in SENSORS and 1 <= len(values) <= 3 and all(abs(v) <= 10_000 for v in values)
        for name, values in sensors.items()
    )


def _are_permissions(permissions: dict[str, str]) -> bool:
    names = (re.fullmatch(r"[A-Za-z][A-Za-z0-9_.-]{1,254}", name) for name in permissions)
    return len(permissions) <= MAX_PERMISSIONS and all(names)


def push_bytes(payload: dict[str, Any]) -> bytes:
    return json.dumps(payload, ensure_ascii=False, separators=(",", ":"), allow_nan=False).encode()


def _is_push(payload: dict[str, Any]) -> bool:
    try:
        return isinstance(payload.get("aps"), dict) and len(push_bytes(payload)) <= MAX_PUSH_BYTES
    except (RecursionError, TypeError):
        return False


BundleId = Annotated[str, Field(min_length=1, max_length=255)]
Permission = Literal["grant", "revoke", "reset"]
Locale = Annotated[
    str,
    like(r"system|[a-z]{2,3}([-_][A-Za-z0-9]{2,8}){0,3}", "be a tag such as fr-FR, or system"),
    AfterValidator(lambda tag: tag.replace("_", "-")),
]
_Size = Annotated[float | str, rule(_is_size, f"be 0.25 to 5, or {', '.join([*SIZES, *STEPS])}")]
_Permissions = Annotated[
    dict[str, Permission],
    rule(_are_permissions, f"have at most {MAX_PERMISSIONS} names such as camera"),
]
_Sensors = Annotated[
    dict[str, list[float]],
    rule(_are_sensors, f"give 1 to 3 values within ±10000 for any of {', '.join(SENSORS)}"),
]
_Route = Annotated[
    list[list[float]], rule(_is_route, f"be 2 to {MAX_WAYPOINTS} [latitude, longitude], or []")
]


class Conditions(Input):
    """Several standing conditions. `bundleId` is the app for those that are set app by app."""

    appearance: Literal["light", "dark"] | None = None
    font_scale: _Size | None = None
    increase_contrast: bool | None = None
    reduce_transparency: bool | None = None
    reduce_motion: bool | None = None
    screen_reader: bool | None = None
    auto_rotate: bool | None = None
    locale: Locale | None = None
    permissions: _Permissions | None = None
    bundle_id: BundleId | None = None
    status_bar: Annotated[dict[str, Any], AfterValidator(_status_bar)] | None = None
    clipboard: str | None = Field(None, max_length=MAX_CLIPBOARD)
    biometrics_enrolled: bool | None = None
    battery_level: Annotated[int, rule(lambda n: 0 <= n <= 100, "be 0 to 100")] | None = None
    charging: bool | None = None
    sensors: _Sensors | None = None
    route: _Route | None = None
    route_speed: Annotated[float, rule(lambda n: 0 < n <= 1000, "be up to 1000 m/s")] | None = None
    network_speed: Literal["gprs", "edge", "umts", "lte", "full"] | None = None
    network_delay: Literal["none", "gprs", "edge", "umts", "lte"] | None = None
    airplane: bool | None = None
    wifi: bool | None = None
    mobile_data: bool | None = None
    proxy: Annotated[str, AfterValidator(_proxy)] | None = None
    locked: bool | None = None

    @model_validator(mode="after")
    def _speed_has_a_route(self) -> Self:
        if self.route_speed and not self.route:
            raise ValueError("routeSpeed needs a route")
        return self

    @property
    def wanted(self) -> list[tuple[str, str, Value]]:
        """Condition, item and value, in the order in which to apply them."""
        given = self.model_dump(by_alias=True, exclude_none=True)
        if self.route is not None:
            given["route"] = {"points": self.route, "speed": self.route_speed or 20.0}
        wanted: list[tuple[str, str, Value]] = []
        # Unlocking comes first and locking last; `all` gives way to a permission that is named.
        for name in sorted(CONDITIONS, key=lambda n: n != "locked" or bool(self.locked)):
            if name in ("permissions", "sensors"):
                items = sorted(given.get(name, {}).items(), key=lambda pair: pair[0] != "all")
                wanted += [(name, item, value) for item, value in items]
            elif name in given:
                wanted.append((name, "", given[name]))
        return wanted


_Number = Annotated[str, like(r"\+?\d{3,20}", "be 3 to 20 digits, after an optional +")]
_Push = Annotated[
    dict[str, Any], rule(_is_push, f"have an aps object, and at most {MAX_PUSH_BYTES} bytes")
]
_Paths = Annotated[
    list[Annotated[str, READ]],
    rule(lambda paths: 1 <= len(paths) <= MAX_MEDIA, f"be 1 to {MAX_MEDIA} files"),
]


class Happening(Input):
    """Something that happens to a device once."""

    event: Literal[
        "push", "sms", "call", "match", "mismatch", "liftFinger", "media", "key", "rotate"
    ]
    payload: _Push | None = None
    bundle_id: BundleId | None = None
    number: _Number | None = None
    text: str | None = Field(None, min_length=1, max_length=MAX_SMS)
    call_action: CallAction | None = None
    finger_id: Annotated[int, rule(lambda n: 1 <= n <= 10, "be 1 to 10")] | None = None
    paths: _Paths | None = None
    key: Annotated[str, like(f"(?i){'|'.join(KEYS)}", f"be one of {', '.join(KEYS)}")] | None = None

    @model_validator(mode="after")
    def _has_what_it_takes(self) -> Self:
        takes = _EVENT_TAKES[self.event]
        for name, field in Happening.model_fields.items():
            given = getattr(self, name) is not None
            if not given and (name == takes[0] or (name, self.event) == ("text", "sms")):
                raise ValueError(f"{self.event} needs {field.alias}")
            if given and name not in (*takes, "event"):
                raise ValueError(f"{self.event} takes no {field.alias}")
        return self


_FEW = f"at most {MAX_OPTIONS}, each of at most {MAX_OPTION_LENGTH} characters and no NUL"


def _are_few(values: Collection[Extra]) -> bool:
    fit = (len(text) <= MAX_OPTION_LENGTH and "\0" not in text for text in map(str, values))
    return len(values) <= MAX_OPTIONS and all(fit)


def _named(pattern: str) -> AfterValidator:
    def holds(pairs: dict[str, Extra]) -> bool:
        return _are_few(pairs.values()) and all(re.fullmatch(pattern, n, re.ASCII) for n in pairs)

    return rule(holds, f"map identifiers to values: {_FEW}")


class Starting(Input):
    """How to start an app. Any of these starts it afresh."""

    restart: bool = False
    locale: Locale | None = None
    arguments: Annotated[list[str], rule(_are_few, f"be {_FEW}")] | None = None
    environment: Annotated[dict[str, str], _named(r"[A-Za-z_]\w{0,254}")] | None = None
    extras: Annotated[dict[str, Extra], _named(r"[A-Za-z_][\w.-]{0,254}")] | None = None

    @property
    def options(self) -> LaunchOptions | None:
        if not (self.restart or self.locale or self.arguments or self.environment or self.extras):
            return None
        return LaunchOptions(
            locale=self.locale,
            arguments=self.arguments or (),
            environment=self.environment or {},
            extras=self.extras or {},
        )
