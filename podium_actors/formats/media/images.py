"""Screenshots as bytes. The functions that decode pixels belong in a thread."""

import io
import struct
from typing import TYPE_CHECKING

import msgspec

from podium_actors.errors import Code, PodiumError, excerpt

if TYPE_CHECKING:
    from PIL.Image import Image

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
MAX_PIXELS = 50_000_000  # a small file can hold a picture that fills the memory
# An app may send the picture, and for some other formats Pillow runs a program.
_FORMATS = ("PNG", "JPEG", "WEBP", "GIF", "TIFF", "BMP")


class Picture(msgspec.Struct, frozen=True):
    data: bytes
    mime_type: str
    width: int
    height: int


def png_within(output: bytes) -> Picture:
    """The whole PNG in a program's output, without any warning printed around it."""
    start, end = output.find(PNG_SIGNATURE), output.rfind(b"IEND")
    if start < 0 or end < start + 24 or len(output) < end + 8:
        said = excerpt(output[: start if start >= 0 else 400].decode(errors="replace"), 200)
        what = "no PNG" if start < 0 else "only part of a PNG"
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"The screenshot holds {what}. {said}".strip(),
            "Wake and unlock the device, and leave any screen that forbids screenshots.",
        )
    width, height = struct.unpack_from(">II", output, start + 16)
    return Picture(output[start : end + 8], "image/png", width, height)


def decode(data: bytes) -> "Image":
    from PIL import Image  # noqa: PLC0415 - too heavy for start-up

    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        if image.width * image.height <= MAX_PIXELS:
            return image.convert("RGB")
        why = f"it has {image.width}x{image.height} pixels, and the limit is {MAX_PIXELS:,}"
    except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
        why = excerpt(str(error))
    raise PodiumError(
        Code.COMMAND_FAILED, f"The picture cannot be decoded: {why}.", "Take the screenshot again."
    )


def encode(image: "Image", *, jpeg: bool = False) -> Picture:
    buffer = io.BytesIO()
    if jpeg:
        image.save(buffer, "JPEG", quality=85)
    else:
        image.save(buffer, "PNG", compress_level=3)
    return Picture(buffer.getvalue(), f"image/{'jpeg' if jpeg else 'png'}", *image.size)


def as_jpeg(picture: Picture) -> Picture:
    return encode(decode(picture.data), jpeg=True)


def shrunk(picture: Picture, max_side: int) -> Picture:
    """A JPEG with the same proportions, and no side above `max_side`."""
    image = decode(picture.data)
    factor = min(1.0, max_side / max(image.size))
    size = (max(1, round(image.width * factor)), max(1, round(image.height * factor)))
    return encode(image.resize(size, reducing_gap=2.0), jpeg=True)
