"""What the phone takes for an APK: a zip file with a manifest that names a package."""

import io
import re
import struct
import zipfile

MANIFEST = "AndroidManifest.xml"


class InstallError(Exception):
    """Its text is what the package manager prints."""


def make_apk(package: str) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(MANIFEST, _binary_manifest(package))
    return output.getvalue()


def _binary_manifest(package: str) -> bytes:
    """`<manifest package="…"/>` as build tools write it: a pool of strings, then the tags."""
    texts = [_pooled(text) for text in ("manifest", "package", package)]
    offsets = struct.pack("<3I", 0, len(texts[0]), len(texts[0] + texts[1]))
    strings = offsets + b"".join(texts)
    pool = _chunk(0x0001, struct.pack("<5I", 3, 0, 0, 40, 0), strings + bytes(-len(strings) % 4))
    line, name = struct.pack("<ii", 1, -1), struct.pack("<ii", -1, 0)
    attribute = struct.pack("<iiiHBBI", -1, 1, 2, 8, 0, 0x03, 2)
    start = _chunk(0x0102, line, name + struct.pack("<6H", 20, 20, 1, 0, 0, 0) + attribute)
    return _chunk(0x0003, b"", pool + start + _chunk(0x0103, line, name))


def _pooled(text: str) -> bytes:
    return f"{chr(len(text))}{text}\0".encode("utf-16-le")


def _chunk(kind: int, header: bytes, body: bytes) -> bytes:
    return struct.pack("<HHI", kind, 8 + len(header), 8 + len(header + body)) + header + body


def package_of(apk: bytes) -> str:
    """Only the manifests of `make_apk` are understood."""
    staged = "/data/app/vmdl1.tmp/base.apk"
    try:
        with zipfile.ZipFile(io.BytesIO(apk)) as archive:
            manifest = archive.read(MANIFEST)
    except zipfile.BadZipFile:
        raise InstallError(
            f"Failure [INSTALL_PARSE_FAILED_NOT_APK: Failed to parse {staged}: "
            f"Failed to load asset path {staged}]"
        ) from None
    except KeyError:
        raise InstallError(
            "Failure [INSTALL_PARSE_FAILED_UNEXPECTED_EXCEPTION: "
            f"Failed to parse {staged}: {MANIFEST}]"
        ) from None
    named = manifest.partition(_pooled("manifest") + _pooled("package"))[2][2:]
    if match := re.match(r"(\w+(?:\.\w+)+)\0", named.decode("utf-16-le", "replace"), re.ASCII):
        return match[1]
    raise InstallError("Failure [INSTALL_PARSE_FAILED_BAD_PACKAGE_NAME: Invalid manifest package]")
