"""Screenshots."""

import asyncio
import io

from podium_actors.sandbox.app.handset import Handset


async def screenshot(
    handset: Handset, image_format: str = "PNG", *, zoom: float = 1, dark: bool = False
) -> bytes:
    """`zoom` is pixels to one of the device's units; `dark` is a display that is off."""
    windows = [] if dark else handset.windows()
    size, scale, toast = handset.size, handset.scale, handset.visible_toast

    def draw() -> bytes:
        # Pillow is slow to import, and most sandboxes never take a picture.
        from podium_actors.sandbox.app.canvas import Canvas  # noqa: PLC0415

        canvas = Canvas(size, scale, zoom)
        for window in windows:
            canvas.paint(window)
        if toast and windows:
            canvas.toast(toast)
        output = io.BytesIO()
        canvas.image.save(output, image_format, compress_level=1, quality=80)
        return output.getvalue()

    return await asyncio.to_thread(draw)
