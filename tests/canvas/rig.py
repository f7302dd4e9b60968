"""Pages that draw with a library's real build, inside the WebView of a sandbox phone."""

from contextlib import asynccontextmanager
from pathlib import Path

from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android import webview
from tests import needs
from tests.harness import environment, eventually, in_process
from tests.web.phones import OnWebView

PAGES = Path(__file__).with_name("pages")
BUILDS = {
    "pixi": ("pixi.js", "dist/pixi.min.js"),
    "konva": ("konva", "konva.min.js"),
    "fabric": ("fabric", "dist/index.min.js"),
    "phaser": ("phaser", "dist/phaser.min.js"),
    "three": ("three", None),
    "babylon": ("babylonjs", "babylon.js"),
    "playcanvas": ("playcanvas", "build/playcanvas.min.js"),
    "flutter": (None, None),
}


def script_tag(site, package, build):
    folder = package and site.mount(f"/lib/{package}", needs.npm(package))
    return f'<script src="{folder}/{build}"></script>' if build else ""


def page_of(site, library, before="", after="", build=None):
    """The buttons of pages/layout.js. `before` and `after` are HTML around the library's code."""
    pages = site.mount("/pages", PAGES)
    return site.page(
        f'<body>{script_tag(site, *(build or BUILDS[library]))}<script src="{pages}/layout.js">'
        f'</script>{before}<script src="{pages}/{library}.js"></script>{after}'
    )


async def show(phone, url):
    await phone.load(url)
    await eventually(lambda: phone.js("window.ready"), timeout=60)


async def fired(phone):
    """What the page's own handlers have heard since this was last asked."""
    return await eventually(lambda: phone.js("fired.splice(0)"))


@asynccontextmanager
async def android_at(ratio, chromium, tab, state_dir, **settings):
    with Sandbox(android=0) as sandbox:
        phone = sandbox.add_android(size=(360 * ratio, 720 * ratio), density=160 * ratio)
        app = webview.host_webview(phone, chromium.port, tab["id"])
        async with in_process(environment(sandbox.env, state_dir, **settings)) as server:
            yield OnWebView(server, phone, app)
