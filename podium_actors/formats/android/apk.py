"""An APK's package and version, from the first element of its binary manifest."""

import re
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

from podium_actors.formats.app_file import DAMAGED, AppFile, part

_STRINGS, _START_ELEMENT, _UTF8 = 0x0001, 0x0102, 0x100
_TEXT, _DECIMAL, _HEX = 0x03, 0x10, 0x11
_SIGNING_BLOCK = b"APK Sig Block 42"


def describe_apk(path: Path) -> AppFile | None:
    """None if it cannot be read, which the installer will explain. It blocks."""
    with suppress(*DAMAGED, struct.error), zipfile.ZipFile(path) as archive:
        manifest = _root_attributes(part(archive, "AndroidManifest.xml"))
        signed = any(re.fullmatch(r"META-INF/[^/]+\.(RSA|DSA|EC)", n) for n in archive.namelist())
        with path.open("rb") as file:  # newer signatures end where the central directory starts
            file.seek(archive.start_dir - len(_SIGNING_BLOCK))
            signed = signed or file.read(len(_SIGNING_BLOCK)) == _SIGNING_BLOCK
        return AppFile(
            bundle_id=manifest["package"],
            version=manifest.get("versionName"),
            build=manifest.get("versionCode"),
            signed=signed,
        )
    return None


def _root_attributes(xml: bytes) -> dict[str, str]:
    at, pool = 8, 0
    while True:
        kind, header, size = struct.unpack_from("<HHI", xml, at)
        if kind == _START_ELEMENT:
            break
        pool = at if kind == _STRINGS else pool
        at += max(size, 8)
    start, each, count = struct.unpack_from("<HHH", xml, at + header + 8)
    found = {}
    for index in range(count):
        name, kind, data = struct.unpack_from("<4xI7xBI", xml, at + header + start + index * each)
        if kind in (_TEXT, _DECIMAL, _HEX):  # not a reference to a resource
            found[_string(xml, pool, name)] = (
                _string(xml, pool, data) if kind == _TEXT else str(data)
            )
    return found


def _string(xml: bytes, pool: int, index: int) -> str:
    header, flags, start = struct.unpack_from("<2xH12xII", xml, pool)
    at = pool + start + struct.unpack_from("<I", xml, pool + header + 4 * index)[0]
    if not flags & _UTF8:
        length = min(struct.unpack_from("<H", xml, at)[0], 255)
        return xml[at + 2 : at + 2 + 2 * length].decode("utf-16-le", "replace")
    for _ in range(2):  # the length in characters, then in bytes
        at += 2 if xml[at] & 0x80 else 1
    return xml[at : at + 255].partition(b"\0")[0].decode(errors="replace")
