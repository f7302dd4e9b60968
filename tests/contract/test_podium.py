"""Each of podium's tools, with each of its arguments, through one server over stdio."""

import asyncio
import json
from contextlib import AsyncExitStack

import pytest
import yaml

from podium_actors.sandbox import Delays, Sandbox, make_apk, make_app
from podium_actors.sandbox.alttester.relay import Relay
from podium_actors.sandbox.android import webview
from tests import needs
from tests.canvas.rig import page_of
from tests.contract.podium import PodiumClient, missing_keys
from tests.engines.test_alttester import new_game
from tests.harness import APP, environment, eventually, over_stdio
from tests.react_native.conftest import backend, launch, metro
from tests.rive.conftest import player
from tests.rive.files import game
from tests.web.fixtures import chromium, site, tab

__all__ = ["backend", "chromium", "launch", "metro", "player", "site", "tab"]

OTHER = "dev.podium.other"
PATIENT = {"timeoutMs": 30_000}
IN_APP = {"bundleId": APP, "noLaunch": False, **PATIENT}
FLOW = f"appId: {APP}\ntags: [smoke]\n---\n- tapOn: ${{BUTTON}}\n"
STEPS = [
    {"action": "tapText", "text": "Count", "index": 0},
    {"action": "waitFor", "text": "Taps: .*", **PATIENT},
    {"action": "assertVisible", "text": "Welcome"},
    {"action": "tapText", "id": "search"},
    {"action": "type", "text": "hats", "submit": True},
    {"action": "key", "key": "tab"},
    {"action": "swipe", "direction": "down"},
    {"action": "swipe", "startX": 100, "startY": 400, "endX": 100, "endY": 300},
    {"action": "tap", "x": 5, "y": 80},
    {"action": "waitMs", "ms": 0},
    {"action": "screenshot"},
]


async def machine(podium, folder):
    await podium.ok("podium_health")
    sizes = {"screenshotWidth": 900, "screenshotHeight": 2000, "elementsPerStep": 5}
    await podium.ok("podium_token_report", steps=3, toolCount=51, **sizes)
    listed = await podium.ok("device_list")
    assert (len(listed["ios"]), len(listed["android"]["devices"])) == (1, 1)
    assert list(yaml.safe_load_all(await podium.text("cheat_sheet")))
    saved = folder / "exported.yaml"
    exported = await podium.ok("export_flow", bundleId=APP, steps=STEPS, saveTo=str(saved))
    assert saved.read_text() == exported["yaml"]


async def apps(phone, build):
    await phone.ok("device_boot")
    await phone.ok("app_install", path=str(build))
    await phone.ok("app_launch", bundleId=OTHER)
    assert phone.device.foreground == OTHER
    assert (await phone.ok("app_state", bundleId=OTHER))["running"]
    assert OTHER in [app["bundleId"] for app in (await phone.ok("app_list"))["apps"]]
    await phone.ok("app_terminate", bundleId=OTHER)
    await phone.ok("app_uninstall", bundleId=OTHER)
    assert OTHER not in phone.device.packages
    await phone.ok("set_location", latitude=48.5, longitude=-2.25)
    assert phone.device.location == (48.5, -2.25)
    await phone.ok("open_url", url="shop://item?id=7")
    assert phone.device.app.link == "shop://item?id=7"


async def gestures(phone, folder):
    phone.device.show("home")
    await phone.ok("record_start", saveTo=str(folder / "video.mp4"))
    await phone.ok("screen_size")
    await phone.ok("screenshot", saveTo=str(folder / "screen.jpg"))
    elements = (await phone.ok("inspect_screen", compact=False))["elements"]
    count = next(element for element in elements if element["label"] == "Count")
    point = {axis: count["frame"][axis] + 9 for axis in "xy"}
    await phone.ok("tap_on", **IN_APP, text="count", index=0)
    await phone.ok("tap_on", **IN_APP, id="count", double=True)
    await phone.ok("tap_on", **IN_APP, semanticId=count["semanticId"])
    await phone.ok("tap_with_fallback", **point, bundleId=APP, maxRetries=1, offsetStep=0)
    assert phone.device.app.count == 5
    await phone.ok("tap_on", **IN_APP, **point, long=True, longDurationMs=100)
    await phone.ok("notification_bar_clear", bundleId=APP)
    line = {"startX": "50%", "startY": "60%", "endX": "120", "endY": "40%"}
    await phone.ok("swipe", **IN_APP, direction="up", **line)
    await phone.ok("tap_on", **IN_APP, id="search")
    await phone.ok("input_text", **IN_APP, text="caps", submit=False)
    await phone.ok("press_key", **IN_APP, key="backspace")
    assert phone.device.app.fields["search"] == "cap"
    phone.device.show("home")
    await phone.ok("orientation_set", **IN_APP, value="LANDSCAPE_LEFT")
    assert (await phone.ok("orientation_get"))["orientation"].lower().startswith("landscape")
    await phone.ok("orientation_set", **IN_APP, value="PORTRAIT")
    assert (await phone.ok("record_stop"))["sizeBytes"] == (folder / "video.mp4").stat().st_size


async def assertions(phone):
    loosely = {"bundleId": APP, "contains": True, **PATIENT}
    await phone.ok("assert_text", text="welc", **loosely)
    for tool in ("assert_visible", "wait_for_element"):
        await phone.ok(tool, text="welc", **loosely)
        await phone.ok(tool, id="count")
    await phone.ok("assert_not_visible", text="Goodbye", **loosely)
    await phone.ok("assert_not_visible", id="goodbye")


async def flows(phone, folder):
    pace = {"bundleId": APP, "stopOnError": True}
    assert (await phone.ok("run_steps", steps=STEPS, stepDelayMs=1, **pace))["ran"] == len(STEPS)
    phone.device.show("home")
    before, env = phone.device.app.count, {"BUTTON": "Count"}
    (folder / "count.yaml").write_text(FLOW)
    await phone.ok("run_flow", yaml=FLOW, env=env, timeoutMs=60_000)
    await phone.ok("run_flow", files=[str(folder / "count.yaml")], env=env)
    await phone.ok("run_flow", dir=str(folder), includeTags=["smoke"], excludeTags=["x"], env=env)
    assert phone.device.app.count == before + 3

    shown = {"kind": "visible", "text": "Your details"}
    steps = [{"action": "tap", "target": "Form", "verify": shown, **PATIENT}]
    await phone.ok("run_intent", goal="open the form", steps=steps, model="opus", **pace)
    schema = (await phone.ok("inspect_screen", includeSchema=True))["schema"]
    params = {"name": "Ada", "terms": True}
    await phone.ok("run_intent", schema=schema, params=params, submit=False, verify=[shown])
    assert phone.device.app.fields["name"] == "Ada"


async def crashes(phone):
    phone.device.crash()

    async def listed():
        return (await phone.ok("crash_list", processName="demo", sinceHours=1))["crashes"]

    assert (await phone.ok("crash_get", id=(await eventually(listed))[0]["id"]))["body"]


async def natively(phone, folder, build):
    await apps(phone, build)
    await gestures(phone, folder)
    await assertions(phone)
    await flows(phone, folder)
    await crashes(phone)


async def react_native(podium, phone, app, port, backend, folder):
    assert (await podium.ok("metro_apps", port=port))["value"]
    await app.js("globalThis.store = {getState: () => ({cart: 2})}; console.log('ready')")
    for target in ({"port": port}, {"wsUrl": app.url}, {"webSocketDebuggerUrl": app.url}):
        assert (await podium.ok("metro_state", **target, **PATIENT))["value"] == {"cart": 2}
        brief = {**target, "durationMs": 100}
        logs = await podium.ok("metro_logs", **brief, maxLogs=5, saveTo=str(folder / "rn.log"))
        assert logs["logs"][0]["text"] == "ready"
        await podium.ok("metro_network", **brief)
    assert (await podium.ok("metro_state", port=port, expression="undefined"))["value"] is None
    await app.js(f"fetch('{backend}/200')")
    brief = {"port": port, "durationMs": 100, "maxEntries": 5, "redact": True}
    assert (await podium.ok("metro_network", **brief))["requests"]
    saved = str(folder / "rn.har")
    assert (await podium.ok("metro_network", **brief, format="har", saveTo=saved))["har"]

    await phone.ok("app_launch", bundleId=APP)
    phone.device.show("home")
    checks = dict.fromkeys(("checkNetwork", "checkLogs"), True) | {"checkCrashes": False}
    taps = phone.device.app.count + 1
    await phone.ok(
        "validate_flow",
        flow=f"appId: {APP}\n---\n- tapOn: Count\n",
        assertions=[{"kind": "visible", "text": f"Taps: {taps}"}],
        bundleId=APP,
        metroPort=port,
        sinceSeconds=1,
        **checks,
    )


async def engine(phone, scene):
    play = {"by": "name", "value": "Play"}
    assert (await phone.ok("engine_inspect", **play))["objects"]
    await phone.ok("engine_tap", **play)
    await phone.ok("engine_swipe", fromX=10, fromY=20, toX=300, toY=400, durationMs=10)
    wallet = {**play, "component": "Shop.Wallet"}
    paid = await phone.ok("engine_call", **wallet, method="Pay", parameters=[5, "hat"])
    assert paid["result"] == {"left": 95}
    await phone.ok("engine_call", **wallet, method="Reset")
    assert scene.requests


async def show(phone, url, ready):
    async def is_ready():
        return (await phone.ok("webview_eval", expression=ready))["result"]

    view = (await phone.ok("webview_navigate", action="goto", url=url))["webviewId"]
    await eventually(is_ready, 60)
    return {"webviewId": view}


async def pages(phone, site, folder):
    url = site.page("<button id=pay>Pay</button><script>setInterval(fetch, 50, '/')</script>")
    view = await show(phone, url, "!!window.pay")
    await phone.ok("webview_navigate", action="reload", **view)
    assert (await phone.ok("webview_inspect", selector="button", max=5, **view))["elements"]
    assert (await phone.ok("webview_eval", expression="undefined", **view))["result"] is None
    brief = {"durationMs": 200, "redact": True, "includeResources": True, **view}
    assert (await phone.ok("webview_network", **brief))["requests"]
    saved = str(folder / "page.har")
    assert (await phone.ok("webview_network", **brief, format="har", saveTo=saved))["har"]
    for tool in ("assert_visible", "wait_for_element"):
        assert (await phone.ok(tool, selector="#pay"))["via"] == "webview-dom"
    await phone.ok("assert_not_visible", selector="#gone")

    view = await show(phone, page_of(site, "konva"), "window.ready")
    assert (await phone.ok("canvas_inspect", by="name", value="playButton", **view))["objects"]
    assert (await phone.ok("canvas_resolve", intent="play", **view))["confidentEnough"]
    assert (await phone.ok("canvas_resolve", intent="nothing like it"))["best"] is None
    await phone.ok("canvas_tap", intent="play", bundleId=phone.device.foreground, **view)

    async def fired():
        return (await phone.ok("webview_eval", expression="fired"))["result"]

    assert await eventually(fired) == ["playButton"]


async def rive(phone, url, folder):
    view = await show(phone, url, "r.readyForPlaying")
    instance, machine = {**view, "instance": 0}, {"stateMachine": "Main"}
    (src := folder / "game.riv").write_bytes(game())
    assert (await phone.ok("rive_inspect", **instance))["viewModel"]
    assert (await phone.ok("rive_analyze", src=str(src), **instance))["elements"]
    await phone.ok("rive_set", name="level", value=2, **machine, **instance)
    await phone.ok("rive_set_text", name="title", value="Won", **instance)
    await phone.ok("rive_fire", name="win", **machine, **instance)
    assert (await phone.ok("rive_events", **instance))["events"]
    steps = [{"action": "set", "name": "muted", "value": True, **machine}]
    assert (await phone.ok("rive_run", steps=steps, **instance))["results"]
    kit = {"url": url, "appId": APP, "webview": "127.0.0.1", "threshold": 0.5, "flowName": "first"}
    made = await phone.ok("rive_e2e_init", targetDir=str(folder), src=str(src), **kit, **view)
    assert made["files"]


@pytest.mark.timeout(300)
async def test_every_tool_takes_every_argument_and_returns_its_keys(
    chromium, tab, site, player, metro, launch, backend, tmp_path
):
    contract = json.loads(needs.shared("spec/podium-tools.json").read_text("utf-8"))
    async with AsyncExitStack() as stack:
        sandbox = stack.enter_context(Sandbox(android=0, delays=Delays(recorder_finish=0.1)))
        relay = stack.enter_context(Relay(scene := new_game()))
        emulator, simulator = sandbox.add_android(emulator=True), sandbox.add_simulator()
        settings = {
            "PODIUM_ALTTESTER_PORT": str(relay.port),
            "PODIUM_WDA_PROJECT": str(sandbox.wda_project),
        }
        env = environment(sandbox.env, tmp_path / "state", **settings)
        podium = PodiumClient(await stack.enter_async_context(over_stdio(env)), contract)
        phone = podium.on(emulator)
        for name in ("android", "ios"):
            (tmp_path / name).mkdir()
        (apk := tmp_path / "other.apk").write_bytes(make_apk(OTHER))

        async def on_android():
            await natively(phone, tmp_path / "android", apk)
            await engine(phone, scene)
            await react_native(podium, phone, await launch(), metro.port, backend, tmp_path)
            webview.host_webview(phone.device, chromium.port, tab["id"])
            await pages(phone, site, tmp_path)
            await rive(phone, player(game()), tmp_path)

        await machine(podium, tmp_path)
        bundle = make_app(tmp_path / "Other.app", OTHER)
        async with asyncio.TaskGroup() as side_by_side:
            side_by_side.create_task(natively(podium.on(simulator), tmp_path / "ios", bundle))
            side_by_side.create_task(on_android())
    assert podium.broken == []
    assert podium.unused() == []
    assert len(podium.used) == 60


@pytest.mark.parametrize(
    ("value", "promise", "lacks"),
    [
        ({}, "a?", []),
        ({"a": {}}, "a.b", ["a.b"]),
        ({"a": 1}, "a[]", ["a as a list"]),
        ({"a": [{"x": 1}, {}]}, "a[]?:Point", ["a.x"]),
        ({"a": {"b": {}}}, "a.b:Point", ["a.b.x"]),
    ],
)
def test_a_missing_key_is_noticed(value, promise, lacks):
    assert missing_keys(value, promise, {"Point": {"keys": ["x"]}}) == lacks
