"""Each way in which a device can be driven, for the tests that every one must pass."""

from collections.abc import Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from podium_actors.sandbox import USUAL_PROGRAMS, Sandbox, make_apk, make_app
from tests.harness import environment, in_process


def _apk(folder, bundle_id):
    path = folder / "app.apk"
    path.write_bytes(make_apk(bundle_id))
    return path


def _simulator_app(folder, bundle_id):
    return make_app(folder / "Other.app", bundle_id)


def _phone_app(folder, bundle_id):
    return make_app(folder / "Other.app", bundle_id, device=True)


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


def _mac_with(*programs):
    return {"android": 0, "ios_programs": {*USUAL_PROGRAMS - {"idb_companion"}, *programs}}


def _simulator(sandbox):
    return sandbox.add_simulator()


def _wda_project(sandbox, _device):
    return {"PODIUM_WDA_PROJECT": str(sandbox.wda_project)}


def _forced(_sandbox, _device):
    return {"PODIUM_DISABLE_NATIVE": "yes"}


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
    Rig(
        "android-maestro",
        "maestro",
        lambda sandbox: sandbox.add_android(),
        _mac_with("maestro"),
        _forced,
        lacks=frozenset({"location", "unicode"}),
    ),
    Rig("ios-idb", "idb", _simulator, _mac_with("idb_companion"), build_app=_simulator_app),
    Rig("ios-wda", "wda", _simulator, _mac_with(), _wda_project, _simulator_app),
    Rig(
        "iphone-wda",
        "wda",
        lambda sandbox: sandbox.add_iphone(),
        _mac_with(),
        _wda_project,
        _phone_app,
    ),
    # mobilecli has one landscape, so Maestro makes the other.
    Rig(
        "ios-mobilecli",
        "mobilecli",
        _simulator,
        _mac_with("mobilecli", "maestro"),
        build_app=_simulator_app,
    ),
    Rig("ios-maestro", "maestro", _simulator, _mac_with("maestro"), _forced, _simulator_app),
]
# A real Chromium. It has no on-screen keyboard, and sites in place of apps and their links.
BROWSER = Rig("browser", "cdp", None, lacks=frozenset({"keyboard", "apps"}))
MAIN_RIGS = [rig for rig in RIGS if rig.name in ("android-resident", "ios-idb", "ios-wda")]


@asynccontextmanager
async def driven(rig, state_dir):
    """The rig's device, showing the app's home screen, behind a server of its own."""
    with Sandbox(**rig.sandbox) as sandbox:
        device = rig.device(sandbox)
        device.show("home")
        env = environment(sandbox.env, state_dir, **rig.settings(sandbox, device))
        async with in_process(env) as server:
            yield server.on(device)
