"""Numbered boxes drawn on a screenshot. It belongs in a thread."""

from collections.abc import Sequence

from podium_actors.formats.media.images import Picture, decode, encode
from podium_actors.formats.media.pixel_diff import Box

_COLOURS = ("#e6194b", "#0b7a2b", "#c75b00", "#911eb4", "#00788c")


def marked(picture: Picture, marks: Sequence[Sequence[Box]]) -> Picture:
    """The boxes of one mark share its colour and its number, which counts from 1."""
    from PIL import ImageDraw, ImageFont  # noqa: PLC0415 - too heavy for start-up

    image = decode(picture.data)
    draw = ImageDraw.Draw(image)
    line = max(2, min(image.size) // 270)
    font, tag_height = ImageFont.load_default(line * 8), line * 10
    boxes = [(number, box) for number, mark in enumerate(marks, start=1) for box in mark]
    for number, box in boxes:
        draw.rectangle(box, outline=_COLOURS[(number - 1) % len(_COLOURS)], width=line)
    taken = set()
    for number, (left, top, _, _) in boxes:  # after the outlines, so that none crosses a number
        tag_width = round(font.getlength(str(number))) + 2 * line
        x = max(0, min(left, image.width - tag_width))
        y = max(0, min(top - tag_height, image.height - tag_height))
        while (x, y) in taken:  # one element may have several findings
            x += tag_width + line
        taken.add((x, y))
        tag = (x, y, x + tag_width, y + tag_height)
        draw.rectangle(tag, _COLOURS[(number - 1) % len(_COLOURS)])
        draw.text((x + line, y), str(number), "white", font)
    return encode(image)
