"""What a file is, when it is not a Rive file."""

from podium_actors.errors import PodiumError, invalid

EXPORT = "In the Rive editor, choose Export, For runtime, and pass that .riv file."
_LOTTIE = "Lottie is another format. Pass a .riv file exported from the Rive editor."


def not_rive(data: bytes) -> PodiumError:
    what, remedy = _identify(data)
    return invalid(f"This is {what}, not a Rive file.", remedy)


def _identify(data: bytes) -> tuple[str, str]:
    # Without its NULs and byte-order mark, UTF-16 shows the same ASCII as UTF-8.
    ends = data[:65_536] + data[-65_536:]
    text = ends.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    zipped = data.startswith(b"PK\x03\x04")
    lottie = text.startswith(b"{") and (b'"layers"' in text or b'"fr"' in text)
    signs = (
        (not data, "an empty file", EXPORT),
        (
            text.startswith(b"version https://git-lfs"),
            "a Git LFS pointer",
            "Run `git lfs pull` to fetch the file itself.",
        ),
        (lottie, "a Lottie animation", _LOTTIE),
        (zipped and b"manifest.json" in ends, "a dotLottie archive", _LOTTIE),
        (zipped, "a ZIP archive", "Unpack it and pass the .riv file inside."),
        (data.startswith(b"\x1f\x8b"), "gzip data", "Decompress it first."),
        (
            text[:14].lower().startswith((b"<!doctype html", b"<html")),
            "an HTML page",
            "A download may have saved the page instead of the file. Download it again.",
        ),
        (text.startswith((b"{", b"[")), "JSON text", EXPORT),
    )
    return next(
        ((what, remedy) for seen, what, remedy in signs if seen),
        ("data that does not begin with RIVE", EXPORT),
    )
