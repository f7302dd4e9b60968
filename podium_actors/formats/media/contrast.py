"""How well a text stands out, from the pixels in its box. It belongs in a thread."""

from typing import TYPE_CHECKING, cast

import msgspec

from podium_actors.formats.media.images import decode
from podium_actors.formats.media.pixel_diff import Box

if TYPE_CHECKING:
    from PIL.Image import Image

Colour = tuple[int, int, int]

_MOST_COLOURS = 2048  # text on one colour has a few hundred shades at most
_FAINTEST = 1.1  # below this nothing was drawn, or the app forbids screenshots
_LINEAR = [
    level / 255 / 12.92 if level <= 10 else ((level / 255 + 0.055) / 1.055) ** 2.4
    for level in range(256)
]


class Contrast(msgspec.Struct, frozen=True):
    ratio: float  # as WCAG defines it, from 1 to 21
    ink: str
    paper: str
    ink_height: int  # in pixels


def contrasts(picture: bytes, boxes: list[Box]) -> list[Contrast | None]:
    """None for a box with no plain background, or with nothing on it."""
    image = decode(picture)
    return [_contrast(image.crop(box)) for box in boxes]


def _contrast(patch: "Image") -> Contrast | None:
    from PIL import Image, ImageChops  # noqa: PLC0415 - too heavy for start-up

    counted = cast("list[tuple[int, Colour]] | None", patch.getcolors(_MOST_COLOURS))
    if not counted:
        return None
    count, paper = max(counted)
    if count * 2 < patch.width * patch.height:
        return None
    # Smoothing only blends ink into paper, so the shade that stands out most is the ink.
    ratio, ink = max((_ratio(colour, paper), colour) for _, colour in counted)
    drawn = ImageChops.difference(patch, Image.new("RGB", patch.size, paper)).getbbox()
    if ratio < _FAINTEST or not drawn:
        return None
    return Contrast(ratio, f"#{bytes(ink).hex()}", f"#{bytes(paper).hex()}", drawn[3] - drawn[1])


def _ratio(one: Colour, other: Colour) -> float:
    darker, lighter = sorted(
        0.2126 * _LINEAR[red] + 0.7152 * _LINEAR[green] + 0.0722 * _LINEAR[blue]
        for red, green, blue in (one, other)
    )
    return (lighter + 0.05) / (darker + 0.05)
