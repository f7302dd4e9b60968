import json

import pytest

from tests import needs
from tests.web.fixtures import browser, chromium, page, site, tab
from tests.web.phones import android_web, gtk, ios_web

__all__ = ["android_web", "browser", "chromium", "gtk", "ios_web", "page", "site", "tab"]

PLAYER = """<canvas width="200" height="200"></canvas><canvas width="200" height="200"></canvas>
<script src="/rive/rive.js"></script><script>
rive.RuntimeLoader.setWasmUrl("/rive/rive.wasm");
rive.RuntimeLoader.setWasmFallbackUrl(null);
const start = (canvas = 0) => new rive.Rive({
  canvas: document.querySelectorAll("canvas")[canvas], autoplay: true,
  enableRiveAssetCDN: false, automaticallyHandleEvents: false, ...%s});
const r = start();
%s
</script>"""


@pytest.fixture
def player(site):
    """Makes a page that plays a file in Rive's real runtime, as `r`, and gives its URL."""
    site.mount("/rive", needs.npm("@rive-app/canvas"))

    def page(data, then="window.__RIVE_INSTANCES__ = [r]", **options):
        src = site.add(f"/{hash(data)}.riv", data, "application/octet-stream")
        options = {"src": src, "stateMachines": "Main", "autoBind": True, **options}
        return site.page(PLAYER % (json.dumps(options), then))

    return page
