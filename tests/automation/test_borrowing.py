"""Conditions are put back: after a failure, after a cancel, and after the server was killed."""

import asyncio
import itertools
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest

from podium_actors.automation import app_control
from podium_actors.automation.batch import perform
from podium_actors.automation.conditions import setting as conditions
from podium_actors.automation.conditions.changes import Changes
from podium_actors.automation.conditions.forms import Conditions
from podium_actors.automation.conditions.happenings import SetStep
from podium_actors.runtime.deadline import Deadline
from podium_actors.sandbox.app.faults import Delays
from tests.harness import eventually

DARK = Conditions.model_validate({"appearance": "dark", "fontScale": 2})
BORROW_A_PROXY = """
import asyncio, sys
from podium_actors.app import running
from podium_actors.automation.conditions import setting as conditions
from podium_actors.automation.conditions.forms import Conditions
from podium_actors.runtime.deadline import Deadline
from podium_actors.settings import Settings

async def main():
    async with running(Settings.load()) as services:
        deadline = Deadline.after(60)
        device = await services.directory.get(sys.argv[1], deadline)
        async with device.operate("test", deadline) as operator:
            await conditions.apply(operator, Conditions(appearance="dark"), services.host)
            proxy = Conditions(proxy="127.0.0.1:8080")
            await conditions.apply(operator, proxy, services.host, conditions.new_loan())
        print("borrowed", flush=True)
        await asyncio.sleep(60)

asyncio.run(main())
"""


@asynccontextmanager
async def turn(phone):
    services, deadline = phone.server.services, Deadline.after(30)
    device = await services.directory.get(phone.device.id, deadline)
    async with device.operate("test", deadline) as operator:
        yield operator, services.host


def looks(phone):
    device = phone.device.device
    return device.conditions.night, device.settings["system"].get("font_scale")


async def test_a_failure_puts_back_the_loan_and_its_steps_but_not_what_stood(android):
    await android.ok("device_set", fontScale=1.5)

    async def fail():
        async with turn(android) as (operator, host), conditions.borrowed(operator, DARK, host):
            await perform(operator, SetStep(wifi=False, fontScale=3), android.server.services)
            assert looks(android) == ("yes", "3.0")
            raise LookupError

    with pytest.raises(LookupError):
        await fail()
    assert looks(android) == ("no", "1.5")
    assert android.device.device.settings["global"]["wifi_on"] == "1"
    await android.ok("device_set", restore=True)
    assert looks(android) == ("no", None)


@pytest.mark.parametrize("commands", range(1, 14, 2))
async def test_a_cancel_at_any_moment_leaves_the_device_as_it_was(android, commands, tmp_path):
    android.device.delays = Delays(command=0.02)

    async def run():
        async with turn(android) as (operator, host), conditions.borrowed(operator, DARK, host):
            pass

    task = asyncio.create_task(run())
    await eventually(lambda: task.done() or len(android.device.journal.commands) >= commands)
    task.cancel()
    await asyncio.wait([task])
    async with turn(android):  # granted only when no write is under way
        assert looks(android) == ("no", None)
    assert not list((tmp_path / "state").glob("conditions/*"))


@pytest.mark.parametrize("saves", range(1, 6))
async def test_a_cancel_while_the_record_is_written_does_so_too(android, saves, monkeypatch):
    save, numbers = Changes.save, itertools.count(1)

    async def cancelling(changes):
        if next(numbers) == saves:
            task.cancel()
        await save(changes)

    async def run():
        async with turn(android) as (operator, host), conditions.borrowed(operator, DARK, host):
            pass

    monkeypatch.setattr(Changes, "save", cancelling)
    task = asyncio.create_task(run())
    await asyncio.wait([task])
    assert (task.cancelled(), looks(android)) == (True, ("no", None))


async def test_a_loan_returned_under_a_later_change_hands_its_debt_on(android):
    table, loan = android.device.device.settings["global"], conditions.new_loan()
    async with turn(android) as (operator, host):
        await conditions.apply(operator, Conditions(proxy="127.0.0.1:1"), host, loan)
    assert (await android.ok("device_set", restore=True))["restored"] == []
    await android.ok("device_set", proxy="127.0.0.1:2")
    async with turn(android) as (operator, host):
        await conditions.restore(operator, host, loan)
    assert table["http_proxy"] == "127.0.0.1:2"
    await android.ok("device_set", restore=True)
    assert "http_proxy" not in table


@pytest.mark.parametrize("away", [False, True])
async def test_the_next_server_returns_what_a_killed_one_borrowed(
    serve, sandbox, env, away, caplog
):
    phone = sandbox.add_android(emulator=True)
    now = phone.device.conditions
    argv = [sys.executable, "-c", BORROW_A_PROXY, phone.id]
    process = await asyncio.create_subprocess_exec(*argv, env=env, stdout=subprocess.PIPE)
    try:
        assert await process.stdout.readline() == b"borrowed\n"
        await (await serve()).on(phone).ok("device_set", fontScale=2)
        assert now.proxy == "127.0.0.1:8080"  # a living server's loan is its own
    finally:
        process.kill()
        await process.wait()
    if away:
        phone.unplug()
    server = await serve()
    if away:
        await eventually(lambda: "still has" in caplog.text)
        phone.plug()
        await server.on(phone).ok("screen_size")
    await eventually(lambda: now.proxy is None)
    assert now.night == "yes"  # what was set to stand stays, for any server to restore
    await server.on(phone).ok("device_set", restore=True)
    assert now.night == "no"


async def test_a_damaged_record_is_named_and_kept(android, tmp_path):
    await android.ok("device_set", appearance="dark")
    (record,) = (tmp_path / "state" / "conditions").iterdir()
    record.write_text(newer := record.read_text().replace('"version":1', '"version":2'))
    assert record.name in (await android.error("device_set", restore=True))["message"]
    assert record.read_text() == newer


async def test_conditions_and_events_are_steps(android):
    steps = [
        {"action": "set", "appearance": "dark", "fontScale": 2},
        {"action": "event", "event": "key", "key": "MENU"},
        {"action": "set", "restore": True, "fontScale": 1.5},
    ]
    results = (await android.ok("run_steps", steps=steps))["results"]
    assert results[0]["applied"] == {"appearance": "dark", "fontScale": 2}
    assert [key.name for key in android.device.journal.keys] == ["MENU"]
    assert looks(android) == ("no", "1.5")


async def test_travelling_crosses_the_date_line_and_toggling_flips(server, sandbox):
    phone = server.on(sandbox.add_android(emulator=True))
    points = [(0, 179.99), (0, -179.98)]
    assert app_control.travel_s(points, 3000) == pytest.approx(1.112, abs=0.001)
    async with turn(phone) as (operator, host):
        await app_control.travel(operator, points, 3000)
        await app_control.toggle(operator, "airplane", host)
        await app_control.toggle(operator, "appearance", host)
    fixes = [call.params[2] for call in phone.device.journal.calls if call.params[0] == "geo"]
    assert fixes == ["179.99", "-179.995", "-179.98"]
    assert phone.device.device.settings["global"]["airplane_mode_on"] == "1"
    assert looks(phone)[0] == "yes"
