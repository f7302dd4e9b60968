"""A page of our own that plays a .riv file, for a kit that has no page to test."""

import json
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

import msgspec
from aiohttp import web

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.runtime.threads import offload
from podium_actors.ui.text import quoted
from podium_actors.web.page import Page

_PAGE = b"""<!doctype html><meta charset="utf-8"><title>Rive</title>
<canvas width="320" height="320"></canvas>
<script src="rive.js"></script><script src="stage.js"></script>"""
# Whatever the runtime's defaults become, it can fetch from no other host.
_POLICY = "default-src 'self' blob: data: 'unsafe-eval' 'unsafe-inline'"


class Scene(msgspec.Struct, frozen=True, rename="camel"):
    artboard: str
    state_machine: str | None
    view_model: str | None = None  # bound in place of the artboard's own


@asynccontextmanager
async def serving(file: bytes, runtime: Path) -> AsyncIterator[str]:
    """The page's URL, on loopback and hard to guess. `runtime` is @rive-app/canvas's folder."""
    content = {
        "index.html": ("text/html", _PAGE),
        "file.riv": ("application/octet-stream", file),
        "rive.js": ("text/javascript", await offload((runtime / "rive.js").read_bytes)),
        "rive.wasm": ("application/wasm", await offload((runtime / "rive.wasm").read_bytes)),
        "stage.js": (
            "text/javascript",
            await offload(Path(__file__).with_suffix(".js").read_bytes),
        ),
    }

    async def answer(request: web.Request) -> web.Response:
        if (name := request.match_info["name"]) not in content:
            raise web.HTTPNotFound
        content_type, body = content[name]
        headers = {"Content-Security-Policy": _POLICY}
        return web.Response(body=body, content_type=content_type, headers=headers)

    app, folder = web.Application(), secrets.token_hex(16)
    app.router.add_get(f"/{folder}/{{name}}", answer)
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}/{folder}/index.html"
    finally:
        await runner.cleanup()


async def play(page: Page, scene: Scene) -> None:
    if failure := await page.evaluate(f"play({json.dumps(msgspec.to_builtins(scene))})"):
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"Rive's runtime cannot play {quoted(scene.artboard)}: {excerpt(failure)}",
            "Export the file again, or update @rive-app/canvas in the kit's package.json.",
        )
