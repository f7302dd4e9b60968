"""What reading a canvas costs as its scene grows, on a real Chromium."""

import json
import shlex
import shutil
import statistics
import sys
from pathlib import Path

from figures import Figure
from rig import PRODUCT, Client, server, timed_ms

sys.path.append(str(Path(__file__).resolve().parents[1]))

from tests.needs import NODE_MODULES
from tests.web.servers import LOOPBACK_ONLY, serving_site

FLAGS = [LOOPBACK_ONLY, "--no-proxy-server", "--disable-gpu"]
SIZES = 1_000, 10_000
ROUNDS, EACH = 3, 5
# Each defines `fill(count)`: groups of ten objects, one of which is the group itself.
SCENES = {
    "konva": (
        "konva/konva.min.js",
        """Konva.autoDrawEnabled = false;
        const layer = new Konva.Layer();
        new Konva.Stage({container: document.body, width: 300, height: 300}).add(layer);
        fill = (count) => {
          layer.destroyChildren();
          for (let n = 0, group; n < count; n++) {
            if (n % 10 === 0) layer.add(group = new Konva.Group({name: `row${n}`, y: n % 290}));
            else group.add(new Konva.Rect({name: `tile${n}`, x: n % 290, width: 9, height: 9}));
          }
        };""",
    ),
    "pixi": (
        "pixi.js/dist/pixi.min.js",
        """const app = new PIXI.Application();
        const started = app.init({width: 300, height: 300, autoStart: false});
        fill = async (count) => {
          await started;
          document.body.append(app.canvas);
          app.stage.removeChildren();
          const texture = PIXI.Texture.WHITE;
          for (let n = 0, group; n < count; n++) {
            const traits = {label: `tile${n}`, x: n % 290};
            if (n % 10 === 0) group = app.stage.addChild(new PIXI.Container(traits));
            else group.addChild(new PIXI.Sprite({...traits, texture}));
          }
        };""",
    ),
}


async def large_scenes() -> list[Figure]:
    if not ((chromium := shutil.which("chromium")) and NODE_MODULES.is_dir()):
        print("skipped: chromium or the test bed is not installed")
        return []
    env = {"PODIUM_BROWSER": chromium, "PODIUM_BROWSER_FLAGS": shlex.join(FLAGS)}
    figures, longest = [], 0
    with serving_site() as site:
        folder = site.mount("/lib", NODE_MODULES)
        async with server(PRODUCT, env) as client:
            await client.call("device_boot", udid="browser")
            for library, (build, scene) in SCENES.items():
                html = f'<body><script src="{folder}/{build}"></script><script>{scene}</script>'
                await client.call("open_url", udid="browser", url=site.page(html))
                small, large = await _medians(client)
                name = f"canvas_inspect, {library}, 10,000 / 1,000 objects"
                basis = {"1,000 ms": small, "10,000 ms": large}
                figures.append(Figure(name, large / small, at_most=12, basis=basis))
                longest = max(longest, await _longest_page(client))
    return [*figures, Figure("canvas_inspect's longest page, bytes", longest, at_most=10_000)]


async def _medians(client: Client) -> list[float]:
    """The sizes take turns, and round 0 warms up."""
    times: dict[int, list[float]] = {size: [] for size in SIZES}
    for round_number in range(ROUNDS + 1):
        for size in SIZES:
            await client.call("webview_eval", udid="browser", expression=f"fill({size})")

            async def inspect(size: int = size) -> None:
                answer = await client.call("canvas_inspect", udid="browser")
                if not size <= answer["total"] <= size + 1:  # Konva's layer is an object too
                    raise RuntimeError(f"{answer['total']} objects were read, not {size}")

            measured = [await timed_ms(inspect) for _ in range(EACH)]
            times[size] += measured if round_number else []
    return [statistics.median(measured) for measured in times.values()]


async def _longest_page(client: Client) -> int:
    page = await client.call("canvas_inspect", udid="browser")
    pages = [page]
    while "nextCursor" in page:
        page = await client.call("canvas_inspect", udid="browser", cursor=page["nextCursor"])
        pages.append(page)
    if len({each["id"] for page in pages for each in page["objects"]}) != page["total"]:
        raise RuntimeError("the pages do not add up to the scene")
    return max(len(json.dumps(page, separators=(",", ":"))) for page in pages)
