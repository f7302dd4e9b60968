"""What the dashboard's server does to the devices, which is nothing."""

import asyncio
import socket

import aiohttp

from podium_actors.frontends import views
from podium_actors.frontends.dashboard import wall
from podium_actors.runtime.deadline import Deadline
from podium_actors.sandbox import Sandbox
from tests.harness import environment, eventually, in_process, over_stdio
from tests.over_http.client import Client, served


async def frame_of(web, udid, have=""):
    async def fresh():
        _, news = await web.send("/api/wall", {"have": {udid: have}})
        return news["frames"].get(udid)

    return await eventually(fresh, timeout=30)


def labels(frame):
    return [label for _, _, label, _, _ in frame["elements"]]


async def test_watching_numbers_no_ref_and_keeps_no_file(web, server, android, tmp_path):
    before = await android.ok("inspect_screen", format="text")
    device = server.services.directory.in_use[0]
    read = device.stillness.latest
    android.device.show("login")
    assert "Sign in" in labels(await frame_of(web, device.id))
    assert device.stillness.latest is read
    android.device.show("home")
    assert await android.ok("inspect_screen", format="text") == before
    assert list((tmp_path / "state").rglob("*.png")) == []


async def test_a_device_is_seen_during_anothers_turn(web, android):
    steps = [{"action": "waitFor", "text": "Sign in", "timeoutMs": 40_000}]
    call = asyncio.create_task(android.ok("run_steps", steps=steps))
    assert "Count" in labels(await frame_of(web, android.device.id))
    _, news = await web.send("/api/wall", {})
    assert news["turns"][android.device.id]["turn"].startswith("run_steps")
    android.device.show("login")
    await call


async def test_only_what_is_in_view_is_read_and_only_news_is_sent(web, sandbox, monkeypatch):
    phone, asked = sandbox.android[0], []
    dispatch = wall.dispatch

    def noted(call, services):
        asked.append(call.tool)
        return dispatch(call, services)

    async def poll(have, tool, times):
        _, news = await web.send("/api/wall", {"have": have})
        assert news["frames"] == {}
        return asked.count(tool) >= times

    for module in (wall, views):
        monkeypatch.setattr(module, "dispatch", noted)
    monkeypatch.setattr(wall, "_LISTING_S", 0)
    assert sandbox.adb_requests == []
    await eventually(lambda: poll({}, "device_list", 3))
    assert "glance" not in asked
    frame = await frame_of(web, phone.id)
    assert frame["picture"].startswith("data:image/jpeg")
    await eventually(lambda: poll({phone.id: frame["version"]}, "glance", 3))


async def test_a_password_is_not_shown(web, android):
    android.device.show("login")
    android.device.set_field("password", "hunter2")
    frame = await frame_of(web, android.device.id)
    assert "Sign in" in labels(frame)
    assert "hunter2" not in str(frame["elements"])


async def test_watching_never_starts_maestro(serve, sandbox):
    async with served(await serve(PODIUM_DISABLE_NATIVE="1")) as web:
        frame = await frame_of(web, sandbox.android[0].id)
    assert frame["picture"]
    assert frame["elements"] == []
    assert sandbox.runs("maestro") == []


async def test_every_actor_is_listed_whatever_the_profile(tmp_path):
    with Sandbox(android=120) as sandbox:
        env = environment(sandbox.env, tmp_path, PODIUM_PROFILE="lite")
        async with in_process(env) as server, served(server) as web:
            for phone in sandbox.android:
                await server.services.directory.get(phone.id, Deadline.after(30))
            _, status = await web.send("/api/actors")
    assert status["nextCursor"]
    assert {phone.id for phone in sandbox.android} < {actor["path"] for actor in status["actors"]}


async def test_a_stdio_server_shows_its_dashboard_and_nothing_that_acts(env, sandbox):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    env["PODIUM_DASHBOARD_PORT"] = str(port)
    async with over_stdio(env) as first, aiohttp.ClientSession() as session:
        web = Client(f"http://127.0.0.1:{port}", session)

        async def status():
            try:
                return (await web.send("/api/actors"))[1]
            except aiohttp.ClientConnectionError:
                return None

        assert (await eventually(status, 30))["pid"] == first.process.pid
        assert (await frame_of(web, sandbox.android[0].id))["elements"]
        assert (await web.send("/message", {}))[0] == 404
        async with over_stdio(env, stderr=asyncio.subprocess.PIPE) as second:
            assert (
                f"Port {port} of 127.0.0.1 is in use".encode()
                in await second.process.stderr.readline()
            )
            await second.ok("device_list")
