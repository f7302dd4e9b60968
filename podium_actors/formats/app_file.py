"""What an app's file says of itself, and how to read that from an `.app` or an `.ipa`."""

import plistlib
import re
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from xml.parsers.expat import ExpatError

import msgspec

MAX_PART = 8 * 2**20
# What a damaged archive or property list raises.
DAMAGED = (
    OSError, ValueError, LookupError, EOFError, RuntimeError, ExpatError, zipfile.BadZipFile,
    zlib.error,
)  # fmt: skip


class AppFile(msgspec.Struct, frozen=True, kw_only=True):
    bundle_id: str
    version: str | None = None
    build: str | None = None
    signed: bool = False
    team: str | None = None
    for_simulator: bool = False


def describe_bundle(path: Path) -> AppFile | None:
    """None if it cannot be read, which the installer will explain. It blocks."""
    with suppress(*DAMAGED):
        if path.is_dir():
            return _described(lambda name: _file(path / name))
        with zipfile.ZipFile(path) as archive:
            names = set(archive.namelist())
            infos = (re.fullmatch(r"(Payload/[^/]+\.app/)Info\.plist", name) for name in names)
            if folder := next((match[1] for match in infos if match), None):
                return _described(
                    lambda name: part(archive, folder + name) if folder + name in names else b""
                )
    return None


def part(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as file:
        return file.read(MAX_PART)


def _file(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(MAX_PART)


def _described(read: Callable[[str], bytes]) -> AppFile | None:
    try:
        info = plistlib.loads(read("Info.plist"))
    except (AttributeError, TypeError):  # how plistlib meets a damaged date
        return None
    if not isinstance(info, dict):
        return None
    version, build = (info.get(key) for key in ("CFBundleShortVersionString", "CFBundleVersion"))
    platforms = f"{info.get('CFBundleSupportedPlatforms')} {info.get('DTPlatformName')}"
    # The profile is a property list inside a signed envelope.
    team = re.search(
        rb"<key>TeamIdentifier</key>\s*<array>\s*<string>(\w+)<", read("embedded.mobileprovision")
    )
    return AppFile(
        bundle_id=str(info["CFBundleIdentifier"])[:255],
        version=None if version is None else str(version)[:100],
        build=None if build is None else str(build)[:100],
        signed=bool(read("_CodeSignature/CodeResources")),
        team=team[1].decode()[:20] if team else None,
        for_simulator="simulator" in platforms.lower(),
    )
