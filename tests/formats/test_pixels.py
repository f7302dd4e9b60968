import pytest
from PIL import Image, ImageDraw, ImageFont

from podium_actors.formats.media.contrast import contrasts
from podium_actors.formats.media.images import encode
from podium_actors.formats.media.pixel_diff import difference


def contrast_of(ink, image):
    ImageDraw.Draw(image).text((10, 10), "Forgot password?", ink, ImageFont.load_default(32))
    return contrasts(encode(image).data, [(0, 0, 300, 60)])[0]


@pytest.mark.parametrize(
    ("ink", "paper", "ratio"),
    [("#000000", "#ffffff", 21), ("#767676", "#ffffff", 4.54), ("#ffffff", "#ff0000", 4.0)],
)
def test_contrast_is_wcags(ink, paper, ratio):
    found = contrast_of(ink, Image.new("RGB", (300, 60), paper))
    assert (round(found.ratio, 2), found.ink, found.paper) == (ratio, ink, paper)


def test_text_on_a_gradient_or_missing_from_the_picture_is_not_judged():
    assert contrast_of("grey", Image.linear_gradient("L").resize((300, 60)).convert("RGB")) is None
    assert contrast_of("black", Image.new("RGB", (300, 60))) is None


def test_a_difference_counts_any_channel_and_joins_what_is_near():
    before = Image.new("RGB", (640, 1280), (100, 100, 100))
    after = Image.new("RGB", before.size, (108, 92, 100))  # within the tolerance
    after.paste("red", (0, 0, 640, 50))  # the status bar
    after.paste("red", (100, 200, 140, 240))
    after.paste("red", (150, 200, 190, 240))
    after.putpixel((639, 1279), (100, 100, 109))
    found = difference(before, after, from_row=50)
    assert (found.changed, found.compared) == (2 * 40 * 40 + 1, 640 * 1230)
    assert found.regions == [(100, 200, 190, 240), (639, 1279, 640, 1280)]
