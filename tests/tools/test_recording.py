"""record_start and record_stop. What the device holds, and ffprobe, are the judges."""

import asyncio
import os
import signal
from pathlib import Path

import psutil
import pytest

from podium_actors.bridges.adb import AdbServer, Address
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.sandbox import Delays, Sandbox
from tests.harness import environment, eventually, in_process, over_stdio
from tests.videos import play

FOLDER = "/data/local/tmp"
KINDS = {
    "android": lambda sandbox: sandbox.android[0],
    "simulator": lambda sandbox: sandbox.add_simulator(),
    "iphone": lambda sandbox: sandbox.add_iphone(),
}


@pytest.fixture
def sandbox():
    with Sandbox(android=1, delays=Delays(recorder_finish=0.1)) as running:
        yield running


@pytest.fixture(params=KINDS)
def device(request, sandbox):
    return KINDS[request.param](sandbox)


@pytest.fixture
def fresh_env(sandbox, tmp_path):
    """Read late, because the first iOS device brings the Mac's programs."""
    return lambda **settings: environment(sandbox.env, tmp_path / "state", **settings)


def recorders(phone):
    return [pid for pid, p in list(phone.device.processes.items()) if p.argv[0] == "screenrecord"]


def videos_on(phone):
    return [name for name in phone.device.files.names(FOLDER) if name.endswith(".mp4")]


def commands(phone, name):
    return [command.argv for command in phone.journal.commands if command.argv[0] == name]


async def kill_recorder(sandbox, phone):
    (pid,) = recorders(phone)
    adb = AdbDevice(AdbServer(Address(port=sandbox.adb_port)), phone.id)
    await adb.shell("kill", "-9", str(pid))


def assert_plays(result, at_least_ms=0):
    duration, _ = play(result["path"])
    assert result["durationMs"] == pytest.approx(duration, abs=2)
    assert result["sizeBytes"] == Path(result["path"]).stat().st_size
    assert duration >= at_least_ms


async def test_a_recording_plays_and_covers_its_time(device, fresh_env, tmp_path):
    path = tmp_path / "new folder" / "Ünï.MP4"
    async with in_process(fresh_env()) as server:
        phone = server.on(device)
        started = await phone.ok("record_start", saveTo=str(path))
        assert (started["path"], started["pid"] > 0) == (str(path), True)
        assert (await phone.error("record_start"))["code"] == "BUSY"
        await asyncio.sleep(0.6)
        assert not path.exists()
        stopped = await phone.ok("record_stop")
        assert (stopped["endedBy"], stopped.get("note")) == ("record_stop", None)
        assert_plays(stopped, at_least_ms=stopped["elapsedMs"] - 200)
        assert stopped["elapsedMs"] >= 600
        assert list(path.parent.iterdir()) == [path]
        assert (await phone.error("record_stop"))["code"] == "NOT_FOUND"


async def test_f22_a_recorder_that_exits_at_once_fails_the_start(device, fresh_env, tmp_path):
    device.faults.recorder_exits = True
    async with in_process(fresh_env()) as server:
        error = await server.on(device).error("record_start", saveTo=str(tmp_path / "v/a.mp4"))
        assert error["code"] == "COMMAND_FAILED"
        assert (await server.on(device).error("record_stop"))["code"] == "NOT_FOUND"
    assert not list((tmp_path / "v").iterdir())


@pytest.mark.parametrize(("api", "options"), [(35, ["--time-limit", "0"]), (23, [])])
async def test_f22_stop_signals_our_recorder_only_and_waits_for_it(serve, sandbox, api, options):
    device = sandbox.add_android(api=api)
    device.delays = Delays(recorder_finish=1)
    ours, theirs = (await serve()).on(device), (await serve()).on(device)
    other, started = await theirs.ok("record_start"), await ours.ok("record_start")
    assert commands(device, "screenrecord")[-1][1:-1] == options
    assert_plays(await ours.ok("record_stop"))
    assert commands(device, "kill") == [["kill", "-2", str(started["pid"])]]
    assert (recorders(device), len(videos_on(device))) == ([other["pid"]], 1)
    device.delays = Delays(recorder_finish=0)


async def test_f22_a_file_without_moov_is_an_error_and_replaces_nothing(sandbox, android, tmp_path):
    path = tmp_path / "v" / "a.mp4"
    started = await android.ok("record_start", saveTo=str(path))
    path.write_text("the one before")
    await kill_recorder(sandbox, android.device)
    error = await android.error("record_stop")
    assert ("moov" in error["message"], error["retryable"]) == (True, False)
    assert [file.read_text() for file in path.parent.iterdir()] == ["the one before"]
    assert videos_on(android.device) == []
    assert (await android.ok("record_start"))["pid"] != started["pid"]


async def test_a_recording_takes_no_turn(android):
    pause = [{"action": "waitMs", "ms": 20_000}]
    batch = asyncio.create_task(android.call("run_steps", steps=pause))
    await asyncio.sleep(0.05)
    await android.ok("record_start")
    assert not batch.done()
    batch.cancel()
    await android.ok("tap_on", id="count")
    assert (android.hits, len(recorders(android.device))) == (["count"], 1)


async def test_the_watchdog_keeps_a_forgotten_recording(device, fresh_env):
    async with in_process(fresh_env(PODIUM_MAX_RECORDING_MS="300")) as server:
        phone = server.on(device)
        path = Path((await phone.ok("record_start"))["path"])
        await eventually(path.exists)
        stopped = await phone.ok("record_stop")
    assert (stopped["path"], stopped["endedBy"]) == (str(path), "watchdog")
    assert "PODIUM_MAX_RECORDING_MS" in stopped["note"]
    assert_plays(stopped, at_least_ms=200)


async def test_a_new_recording_names_the_one_that_nobody_claimed(serve, sandbox):
    phone = (await serve(PODIUM_MAX_RECORDING_MS="0")).on(sandbox.android[0])
    first = await phone.ok("record_start")
    await asyncio.sleep(0.2)
    assert recorders(phone.device) == [first["pid"]]  # 0 is no watchdog
    await phone.ok("server_cleanup", action="restart")
    assert (await phone.ok("record_start"))["previousPath"] == first["path"]
    assert play(first["path"])[1] > 0


async def test_segments_are_chained_and_joined(server, sandbox):
    device = sandbox.add_android(api=33)
    device.faults.recording_cap = 0.6
    await server.on(device).ok("record_start")
    await eventually(lambda: len(videos_on(device)) >= 3)
    stopped = await server.on(device).ok("record_stop")
    assert "parts" not in stopped
    assert_plays(stopped, at_least_ms=1300)
    assert (recorders(device), videos_on(device)) == ([], [])
    assert list(Path(stopped["path"]).parent.iterdir()) == [Path(stopped["path"])]


async def test_segments_of_a_screen_that_turned_are_all_returned(server, sandbox):
    device = sandbox.add_android(api=33)
    device.faults.recording_cap = 1
    await server.on(device).ok("record_start")
    device.rotate(1)
    await eventually(lambda: len(videos_on(device)) >= 2)
    stopped = await server.on(device).ok("record_stop")
    assert (len(stopped["parts"]), "2 files" in stopped["note"]) == (2, True)
    for part in stopped["parts"]:
        assert_plays(part)


async def test_a_video_shorter_than_the_recording_says_so(android, monkeypatch):
    await android.ok("record_start")
    clock = asyncio.get_running_loop().time
    monkeypatch.setattr("podium_actors.devices.recorder.now", lambda: clock() + 60)
    stopped = await android.ok("record_stop")
    assert_plays(stopped)
    assert "shorter than the recording" in stopped["note"]


async def test_a_path_that_cannot_be_written_fails_before_the_device_is_asked(android, tmp_path):
    (tmp_path / "folder.mp4").mkdir()
    (tmp_path / "file").touch()
    for name, code in [
        ("a.mov", "INVALID_ARGUMENT"),
        ("folder.mp4", "FILE_ERROR"),
        ("file/a.mp4", "FILE_ERROR"),
    ]:
        assert (await android.error("record_start", saveTo=str(tmp_path / name)))["code"] == code
    assert commands(android.device, "screenrecord") == []


async def test_a_cancelled_start_leaves_no_recorder(android):
    call = asyncio.create_task(android.call("record_start"))
    await eventually(lambda: recorders(android.device))
    call.cancel()
    await eventually(lambda: not recorders(android.device) and not videos_on(android.device))
    await android.ok("record_start")


async def test_an_unplugged_phone_gives_an_error_that_says_where_the_file_is(android, tmp_path):
    await android.ok("record_start")
    android.device.unplug()
    await eventually(lambda: list((tmp_path / "state/recordings").glob("*.json")))
    assert FOLDER in (await android.error("record_stop"))["remediation"]


@pytest.mark.skipif(os.name == "nt", reason="Windows has no such signals")
@pytest.mark.parametrize("ending", ["stdin", "SIGTERM", "SIGKILL"])
async def test_f21_no_recorder_outlives_the_server(sandbox, fresh_env, ending):
    phone = sandbox.android[0]
    devices = [phone, sandbox.add_simulator(), sandbox.add_iphone()]
    async with over_stdio(fresh_env()) as client:
        await asyncio.gather(*(client.on(device).ok("record_start") for device in devices))
        children = psutil.Process(client.process.pid).children(recursive=True)
        assert children
        if ending == "stdin":
            client.process.stdin.close()
        else:
            client.process.send_signal(getattr(signal, ending))
        await asyncio.wait_for(client.process.wait(), 6)

    def running():
        return recorders(phone) or [child for child in children if alive(child)]

    if ending != "SIGKILL":
        assert not running()
    async with in_process(fresh_env()) as server:
        await eventually(lambda: not running())
        if ending == "SIGKILL":
            (leftover,) = videos_on(phone)
            await server.on(phone).ok("record_start")
            assert leftover not in videos_on(phone)
            return
        for device in devices:
            kept = await server.on(device).ok("record_stop")
            assert kept["endedBy"] == "shutdown"
            assert_plays(kept)
        assert videos_on(phone) == []


@pytest.mark.parametrize("ending", ["restart", "shutdown"])
async def test_an_iphones_recording_is_finished_before_its_link_stops(sandbox, fresh_env, ending):
    iphone = sandbox.add_iphone()
    async with in_process(fresh_env()) as server:
        await server.on(iphone).ok("record_start")
        if ending == "restart":
            await server.on(iphone).ok("server_cleanup", action="restart")
    async with in_process(fresh_env()) as server:
        assert_plays(await server.on(iphone).ok("record_stop"))


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


async def test_a_path_is_refused_while_another_recording_holds_it(sandbox, fresh_env, tmp_path):
    devices, path = (sandbox.android[0], sandbox.add_simulator()), str(tmp_path / "a.mp4")
    async with in_process(fresh_env()) as server:
        first, second = map(server.on, devices)
        await first.ok("record_start", saveTo=path)
        assert "under way" in (await second.error("record_start", saveTo=path))["message"]
        await asyncio.sleep(0.3)
    async with in_process(fresh_env()) as server:
        first, second = map(server.on, devices)
        for device in (first, second):
            assert "collected" in (await device.error("record_start", saveTo=path))["message"]
        assert (await first.ok("record_stop"))["path"] == path
        await second.ok("record_start", saveTo=path)
