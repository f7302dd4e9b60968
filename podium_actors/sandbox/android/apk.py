"""What the phone takes for an APK: a zip file with a manifest that names a package."""

import io
import re
import zipfile

MANIFEST = "AndroidManifest.xml"


class InstallError(Exception):
    """Its text is what the package manager prints."""


def make_apk(package: str) -> bytes:
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        archive.writestr(MANIFEST, f'<manifest package="{package}" />')
    return output.getvalue()


def package_of(apk: bytes) -> str:
    """Only a manifest in text is understood, not the binary form that build tools write."""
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
    if match := re.search(rb'package="(\w+(?:\.\w+)+)"', manifest):
        return match[1].decode()
    raise InstallError("Failure [INSTALL_PARSE_FAILED_BAD_PACKAGE_NAME: Invalid manifest package]")
