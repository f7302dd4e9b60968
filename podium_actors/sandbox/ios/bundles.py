"""`.app` folders, with just enough in them for the programs that look inside."""

import plistlib
from dataclasses import dataclass
from pathlib import Path
from xml.parsers.expat import ExpatError

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.demo_state import APP_ID
from podium_actors.sandbox.ios.faults import Identity

SIGNATURE = Path("_CodeSignature", "CodeResources")
PROFILE = "embedded.mobileprovision"
USUAL_TEAM = Identity().team


@dataclass(frozen=True, slots=True)
class Bundle:
    id: str
    for_device: bool
    signed: bool
    team: str | None
    """None when it is unsigned or, as a simulator build is, signed ad hoc."""


def make_app(
    path: Path,
    bundle_id: str = APP_ID,
    *,
    device: bool = False,
    signed: bool = True,
    team: str = USUAL_TEAM,
) -> Path:
    """Make the folder `path`, whose name should end in `.app`, for a simulator or a device."""
    platform = "iPhoneOS" if device else "iPhoneSimulator"
    info = {
        "CFBundleIdentifier": bundle_id,
        "CFBundleName": path.stem,
        "CFBundleExecutable": path.stem,
        "CFBundlePackageType": "APPL",
        "CFBundleShortVersionString": "1.0",
        "CFBundleVersion": "1",
        "CFBundleSupportedPlatforms": [platform],
        "DTPlatformName": platform.lower(),
    }
    path.mkdir(parents=True, exist_ok=True)
    (path / "Info.plist").write_bytes(plistlib.dumps(info, fmt=plistlib.FMT_BINARY))
    (path / path.stem).write_bytes(b"\xcf\xfa\xed\xfe")
    if signed:
        (path / SIGNATURE).parent.mkdir(exist_ok=True)
        (path / SIGNATURE).write_bytes(plistlib.dumps({"files": {}}))
    if signed and device:
        (path / PROFILE).write_bytes(plistlib.dumps({"TeamIdentifier": [team]}))
    return path


def read_bundle(path: Path) -> Bundle | None:
    try:
        info = plistlib.loads((path / "Info.plist").read_bytes())
        team = None
        if (path / PROFILE).exists():
            team = plistlib.loads((path / PROFILE).read_bytes())["TeamIdentifier"][0]
        for_device = "iPhoneOS" in info.get("CFBundleSupportedPlatforms", ())
        return Bundle(info["CFBundleIdentifier"], for_device, (path / SIGNATURE).exists(), team)
    except (OSError, ValueError, KeyError, ExpatError):
        return None


def executable(app: App) -> str:
    return app.id.rpartition(".")[2] if app.built_in else app.name.replace(" ", "")
