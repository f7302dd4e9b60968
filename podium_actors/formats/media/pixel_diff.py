"""Where two pictures of one size differ. It belongs in a thread."""

from functools import reduce
from itertools import product
from typing import TYPE_CHECKING

import msgspec

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[int, int, int, int]  # left, top, right and bottom, in pixels

TOLERANCE = 8  # of 255 in any channel: dithering and smoothing vary by less
_CELLS_ACROSS = 32  # changes in neighbouring cells are one region, so that a word is not five


class Difference(msgspec.Struct, frozen=True):
    changed: int
    compared: int
    regions: list[Box]  # the largest first


def difference(one: "Image", other: "Image", from_row: int = 0) -> Difference:
    from PIL import ImageChops  # noqa: PLC0415 - too heavy for start-up

    widest = reduce(ImageChops.lighter, ImageChops.difference(one, other).split())
    mask = widest.point([255 * (level > TOLERANCE) for level in range(256)])
    mask.paste(0, (0, 0, mask.width, from_row))
    changed = mask.histogram()[255]
    regions = _regions(mask) if changed else []
    regions.sort(key=lambda box: (box[0] - box[2]) * (box[3] - box[1]))
    return Difference(changed, mask.width * (mask.height - from_row), regions)


def is_blank(image: "Image", from_row: int = 0) -> bool:
    return image.crop((0, from_row, *image.size)).getcolors(1) is not None


def _regions(mask: "Image") -> list[Box]:
    side = max(1, min(mask.size) // _CELLS_ACROSS)
    cells: dict[tuple[int, int], Box] = {}
    for y, x in product(range(0, mask.height, side), range(0, mask.width, side)):
        if box := mask.crop((x, y, x + side, y + side)).getbbox():
            cells[x, y] = (x + box[0], y + box[1], x + box[2], y + box[3])
    regions = []
    while cells:
        joined = [cells.popitem()]
        for (x, y), _ in joined:  # which grows meanwhile
            near = product((x - side, x, x + side), (y - side, y, y + side))
            joined += [(cell, cells.pop(cell)) for cell in near if cell in cells]
        lefts, tops, rights, bottoms = zip(*(box for _, box in joined), strict=True)
        regions.append((min(lefts), min(tops), max(rights), max(bottoms)))
    return regions
