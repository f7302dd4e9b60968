"""Screenshots as the iOS backends send them. These functions block."""

import base64

from podium_actors.devices.capabilities import Metrics
from podium_actors.formats.images import PNG_SIGNATURE, Picture, decode, encode, png_within


def from_base64(text: object) -> Picture:
    """Bare or as a data URL. WebDriverAgent sends a JPEG or a HEIC if it is set to."""
    try:
        data = base64.b64decode(str(text or "").rpartition(",")[2])
    except ValueError:
        data = b""
    return png_within(data) if not data or data.startswith(PNG_SIGNATURE) else encode(decode(data))


def likely_scale(picture: Picture) -> int:
    """For where nothing tells. Only iPhones draw three pixels a point, and in these widths."""
    return 3 if 1000 < min(picture.width, picture.height) < 1400 else 2


def likely_metrics(picture: Picture) -> Metrics:
    scale = likely_scale(picture)
    return Metrics(
        width=picture.width // scale, height=picture.height // scale, pixels_per_unit=scale
    )
