"""What a tester can set on a device, make happen to it, or do to it as a whole."""
# ruff: noqa: RUF009 - `_none` makes a field

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

import msgspec

from podium_actors.devices.backends import Backend, Backends
from podium_actors.formats.app_file import AppFile

Value: TypeAlias = Any  # JSON, in the form of `device_set`'s argument
CallAction = Literal["call", "accept", "hold", "busy", "cancel"]
Extra = str | bool | int | float

_EMULATOR = "an Android emulator on this machine"
_SIMULATOR = "an iOS simulator"
_ANDROID = "an Android device"
_NEW_XCODE = "an iOS simulator with Xcode 27"
# Every condition, in the order in which they are applied, and what has it.
CONDITIONS = {
    "appearance": f"{_ANDROID} or {_SIMULATOR}",
    "fontScale": f"{_ANDROID} or {_SIMULATOR}",
    "increaseContrast": _SIMULATOR,
    "reduceTransparency": _NEW_XCODE,
    "reduceMotion": f"{_ANDROID} or {_NEW_XCODE}",
    "screenReader": f"{_ANDROID} with TalkBack, or {_NEW_XCODE}",
    "autoRotate": f"{_ANDROID}, or orientation_set",
    "permissions": f"{_ANDROID} or {_SIMULATOR}, or answer the app's request with handle_alert",
    "locale": f"Android 13 or {_SIMULATOR}, or app_launch with locale",
    "statusBar": _SIMULATOR,
    "clipboard": f"{_ANDROID} or {_SIMULATOR}, or input_text",
    "biometricsEnrolled": f"{_NEW_XCODE}; on an emulator, enrol a finger in Settings",
    "batteryLevel": f"{_EMULATOR}; statusBar changes what a simulator shows",
    "charging": f"{_EMULATOR}; statusBar changes what a simulator shows",
    "sensors": _EMULATOR,
    "route": f"{_SIMULATOR}, or set_location for each point",
    "networkSpeed": f"{_EMULATOR}; iOS has Network Link Conditioner",
    "networkDelay": f"{_EMULATOR}; iOS has Network Link Conditioner",
    "airplane": _ANDROID,
    "wifi": _ANDROID,
    "mobileData": _ANDROID,
    "proxy": f"{_ANDROID} or a browser. A simulator follows the Mac's proxy, and an iPhone its "
    "Wi-Fi settings",
    "locked": f"{_ANDROID}, or an iOS device with WebDriverAgent",
}


class About(msgspec.Struct, frozen=True, omit_defaults=True):
    app: str = ""  # always given to a dial that is `per_app`
    item: str = ""  # which permission or sensor


class Reading(msgspec.Struct, frozen=True, omit_defaults=True):
    value: Value
    exact: Value = None  # whatever else `put_back` needs, such as three animation scales


class Dial(ABC):
    """One standing condition of one device. Only `set` is a must."""

    name: str  # of the backend
    per_app = False
    at_launch = False  # an app that runs does not notice it
    usual: Value = None  # taken for the earlier state where that cannot be read

    async def ready(self) -> None:  # noqa: B027 - most need nothing started
        pass

    @abstractmethod
    async def set(self, value: Value, about: About) -> None: ...

    async def get(self, about: About) -> Reading | None:  # noqa: ARG002 - for subclasses
        """None where the device does not tell."""
        return None

    async def put_back(self, before: Reading, about: About) -> None:
        await self.set(before.value, about)

    def agrees(self, wanted: Value, found: Value) -> bool:
        return bool(wanted == found)


class LaunchOptions(msgspec.Struct, frozen=True, kw_only=True):
    locale: str | None = None
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = {}
    extras: Mapping[str, Extra] = {}  # an intent's on Android, `-name value` on iOS


class Identifying(Backend, Protocol):
    async def identity(self) -> str:
        """Tells it from a later device with the same id, which must not get its state."""


class Describing(Backend, Protocol):
    async def describe(self, path: Path) -> AppFile | None:
        """What a file that this device could install says of itself, if it can be read."""


class Launching(Backend, Protocol):
    async def launch_with(self, bundle_id: str, options: LaunchOptions) -> str:
        """Afresh: a process that runs already would not see the options."""


class Fronting(Backend, Protocol):
    async def foreground(self) -> str:
        """The id of the app in front."""

    async def is_home_screen(self, app: str) -> bool: ...


class Resetting(Backend, Protocol):
    async def clear_data(self, bundle_id: str) -> None:
        """Leaves the app installed and stopped."""


class Keychain(Backend, Protocol):
    async def reset_keychain(self) -> None: ...
    async def add_certificate(self, path: Path, *, root: bool) -> None: ...


class MediaAdding(Backend, Protocol):
    async def add_media(self, paths: Sequence[Path]) -> None: ...


class Pushing(Backend, Protocol):
    async def push(self, bundle_id: str, payload: bytes) -> None: ...


class Telephony(Backend, Protocol):
    async def sms(self, number: str, text: str) -> None: ...
    async def call(self, action: CallAction, number: str) -> None: ...


class Biometrics(Backend, Protocol):
    async def present(self, *, matching: bool, finger: int | None) -> None: ...
    async def lift_finger(self) -> None: ...


class NamedKeys(Backend, Protocol):
    async def press_named(self, key: str) -> None:
        """By Android's name for it, without `KEYCODE_`."""


class Turning(Backend, Protocol):
    async def turn_clockwise(self) -> None: ...


class ShuttingDown(Backend, Protocol):
    async def shut_down(self) -> None:
        """Returns once the device is off."""


class Snapshots(Backend, Protocol):
    async def snapshots(self) -> list[str]: ...
    async def save_snapshot(self, name: str) -> None: ...
    async def load_snapshot(self, name: str) -> None: ...
    async def delete_snapshot(self, name: str) -> None: ...


@runtime_checkable
class Erasing(Protocol):
    """A source that can wipe a device which is off, and so has no driver."""

    async def erasable(self, udid: str) -> bool: ...
    async def erase(self, udid: str) -> None: ...


@runtime_checkable
class Showing(Protocol):
    """A source whose virtual devices boot without a window."""

    async def show(self, udid: str) -> None: ...


def _none(use: str) -> Any:  # noqa: ANN401 - as `field`
    return field(default_factory=lambda: Backends(lacking=f"Use {use}."))


@dataclass(frozen=True, kw_only=True)
class Controls:
    """Whatever a driver leaves out is `UNSUPPORTED`, with what would work."""

    dials: Mapping[str, Dial] = field(default_factory=dict)  # by the keys of `CONDITIONS`
    # What a user must know once it goes through a proxy whose authority is `{certificate}`.
    proxy_advice: str = (
        "For HTTPS the device must trust {certificate}. A simulator takes it from device_manage "
        "(addRootCert). On an iPhone open http://mitm.it, install the profile, and switch it on "
        "in Settings > General > About > Certificate Trust Settings."
    )
    identity: Backends[Identifying] = field(default_factory=Backends)  # by default, its id
    describing: Backends[Describing] = field(default_factory=Backends)
    launching: Backends[Launching] = _none("app_launch without options")
    foreground: Backends[Fronting] = _none("bundleId to name the app")
    resetting: Backends[Resetting] = _none("app_uninstall, then app_install")
    keychain: Backends[Keychain] = _none(f"{_SIMULATOR}; elsewhere, the device's Settings app")
    media: Backends[MediaAdding] = _none(f"{_ANDROID} or {_SIMULATOR}")
    pushing: Backends[Pushing] = _none(f"{_SIMULATOR}, or send through your push service")
    telephony: Backends[Telephony] = _none(_EMULATOR)
    biometrics: Backends[Biometrics] = _none(f"{_EMULATOR} or {_NEW_XCODE}")
    keys: Backends[NamedKeys] = _none(f"press_key, or {_ANDROID}")
    turning: Backends[Turning] = _none("orientation_set")
    power: Backends[ShuttingDown] = _none("a simulator or an emulator; switch a phone off by hand")
    snapshots: Backends[Snapshots] = _none(_EMULATOR)
