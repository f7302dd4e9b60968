"""Each way in which a device can be driven, for the tests that every one must pass."""

from collections.abc import Callable
from dataclasses import dataclass, field

from podium_actors.sandbox import make_apk


def _apk(folder, bundle_id):
    path = folder / "app.apk"
    path.write_bytes(make_apk(bundle_id))
    return path


@dataclass(frozen=True)
class Rig:
    name: str
    backend: str  # that gestures must name
    device: Callable  # from the sandbox to the stand-in, which it may add
    sandbox: dict = field(default_factory=lambda: {"android": 0})
    settings: Callable = lambda _sandbox, _device: {}
    build_app: Callable = _apk  # from a folder and a bundle id to what app_install takes
    lacks: frozenset = frozenset()  # what it must refuse as UNSUPPORTED


def _refusing(sandbox):
    phone = sandbox.add_android(api=23)
    phone.refuse_ui_server = True
    return phone


RIGS = [
    Rig("android-resident", "uiautomator2", lambda sandbox: sandbox.add_android(emulator=True)),
    Rig(
        "android-stock",
        "adb",
        lambda sandbox: sandbox.add_android(),
        settings=lambda *_: {"PODIUM_DISABLE_UI_SERVER": "1"},
        lacks=frozenset({"location", "unicode"}),
    ),
    Rig("android-6-refusing", "adb", _refusing, lacks=frozenset({"location", "unicode"})),
]
