"""Tap by text on a real Chromium, against Playwright on the same page and the same build."""

import shlex
import shutil
import statistics
import sys
from pathlib import Path

from figures import Figure
from rig import PRODUCT, Work, server, timed_ms

sys.path.append(str(Path(__file__).resolve().parents[1]))

from tests.web.servers import LOOPBACK_ONLY, serving_site

FLAGS = [LOOPBACK_ONLY, "--no-proxy-server", "--disable-gpu"]
_BUTTON = """<script>taps = 0</script>
<button onclick="tally.textContent = `Taps: ${++taps}`">Count</button><p id="tally">Taps: 0</p>"""
_ROW = '<li><a href="#{0}">Item {0}</a> <span>Detail {0}</span> <button>Delete</button>'
ROWS = {"small page": 5, "page of 1,000 elements": 250}
ROUNDS, EACH = 4, 15


async def tap_by_text() -> list[Figure]:
    from playwright.async_api import async_playwright  # noqa: PLC0415 - only this section's

    if not (chromium := shutil.which("chromium")):
        print("chromium is not installed, so the browser is not measured")
        return []
    env = {"PODIUM_BROWSER": chromium, "PODIUM_BROWSER_FLAGS": shlex.join(FLAGS)}
    figures = []
    with serving_site() as site:
        async with server(PRODUCT, env) as product, async_playwright() as playwright:
            await product.call("device_boot", udid="browser")
            theirs = await playwright.chromium.launch(executable_path=chromium, args=FLAGS)
            page = await theirs.new_page(
                viewport={"width": 390, "height": 844},
                device_scale_factor=3,
                is_mobile=True,
                has_touch=True,
            )
            for name, rows in ROWS.items():
                url = site.page(f"{_BUTTON}<ul>{''.join(map(_ROW.format, range(rows)))}</ul>")
                await product.call("open_url", udid="browser", url=url)
                await page.goto(url)
                button = page.get_by_text("Count", exact=True)
                ms = await _medians({"ours": product.tapper("browser"), "Playwright": button.tap})
                # A time counts only if the page's handler ran once for each tap.
                tally = f"Taps: {(ROUNDS + 1) * EACH}"
                await product.call("assert_text", udid="browser", text=tally)
                await page.get_by_text(tally, exact=True).wait_for(timeout=3000)
                figures.append(
                    Figure(
                        f"browser tap by text, {name} / Playwright",
                        ms["ours"] / ms["Playwright"],
                        at_most=1,
                        basis={f"{who} ms": median for who, median in ms.items()},
                    )
                )
            await theirs.close()
    return figures


async def _medians(taps: dict[str, Work]) -> dict[str, float]:
    """Contestants take turns, and round 0 warms up."""
    times: dict[str, list[float]] = {name: [] for name in taps}
    for round_number in range(ROUNDS + 1):
        for name, tap in taps.items():
            measured = [await timed_ms(tap) for _ in range(EACH)]
            times[name] += measured if round_number else []
    return {name: statistics.median(measured) for name, measured in times.items()}
