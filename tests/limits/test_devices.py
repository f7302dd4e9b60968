"""The limits of conditions, events, launches, adb and a device's log."""

import json
import plistlib

import pytest

from podium_actors.automation.conditions import forms
from podium_actors.automation.logs import LINE_BYTES
from podium_actors.bridges.adb import MAX_REQUEST, AdbServer, Address
from podium_actors.bridges.adb_device import MAX_OLD_REQUEST, AdbDevice
from podium_actors.bridges.emulator_console import MAX_COMMAND
from podium_actors.devices.android import emulators
from podium_actors.devices.android.resident import MAX_DEPTH
from podium_actors.devices.logs import KEPT_BYTES, KEPT_RECORDS
from podium_actors.errors import PodiumError
from podium_actors.formats.app_file import MAX_PART, describe_bundle
from podium_actors.tools.conditions import MAX_READ
from podium_actors.tools.logs import MAX_MINUTES
from tests.harness import APP, eventually
from tests.limits.table import limit

DEVICES, LOGS = "Devices", "Logs and builds"
DROPPED = "The oldest go, and are counted"


async def at_and_past(phone, tool, most, arguments):
    result = await phone.ok(tool, **arguments(most))
    assert (await phone.error(tool, **arguments(most + 1)))["code"] == "INVALID_ARGUMENT"
    return result


@limit(DEVICES, "Clipboard text", forms.MAX_CLIPBOARD, "characters", usual=5000)
async def test_clipboard(android):
    await at_and_past(android, "device_set", forms.MAX_CLIPBOARD, lambda n: {"clipboard": "a" * n})
    assert len(android.device.clipboard) == forms.MAX_CLIPBOARD


@limit(DEVICES, "Permissions set in one call", forms.MAX_PERMISSIONS, usual=15)
@limit(DEVICES, "Conditions read in one call", MAX_READ, usual=10)
async def test_conditions(android):
    def revoking(count):
        return {"permissions": {f"a.P{n}": "revoke" for n in range(count)}, "bundleId": APP}

    result = await at_and_past(android, "device_set", forms.MAX_PERMISSIONS, revoking)
    assert len(result["applied"]) == forms.MAX_PERMISSIONS
    result = await at_and_past(
        android, "device_set", MAX_READ, lambda n: {"read": [f"permissions.P{i}" for i in range(n)]}
    )
    assert len(result["current"]) == MAX_READ


@limit(DEVICES, "Points of a route", forms.MAX_WAYPOINTS, usual=30)
@limit(DEVICES, "A push payload, as APNs limits it", forms.MAX_PUSH_BYTES, "bytes", usual=1000)
async def test_route_and_push(sandbox, serve):
    device = sandbox.add_simulator()
    simulator = (await serve(**sandbox.env)).on(device)
    await at_and_past(
        simulator, "device_set", forms.MAX_WAYPOINTS, lambda n: {"route": [[1, 2]] * n}
    )
    assert len(device.device.handset.conditions.route[1]) == forms.MAX_WAYPOINTS

    def push(size):
        payload = {"aps": {"a": "x" * (size - len('{"aps":{"a":""}}'))}}
        return {"event": "push", "bundleId": APP, "payload": payload}

    await at_and_past(simulator, "device_event", forms.MAX_PUSH_BYTES, push)
    assert len(sandbox.runs("xcrun", "simctl", "push")) == 1


@limit(DEVICES, "An SMS", forms.MAX_SMS, "characters", usual=320)
@limit(
    DEVICES,
    "An SMS, counting 6 bytes for each character outside ASCII",
    MAX_COMMAND,
    "bytes",
    usual=1000,
)
async def test_sms(server, sandbox):
    emulator, sms = server.on(sandbox.add_android(emulator=True)), {"event": "sms", "number": "555"}
    await at_and_past(emulator, "device_event", forms.MAX_SMS, lambda n: sms | {"text": "a" * n})
    room = MAX_COMMAND - len("sms send 555 ") - 6 * 600
    await at_and_past(emulator, "device_event", room, lambda n: sms | {"text": "é" * 600 + "a" * n})
    messages = emulator.device.device.conditions.messages
    assert [len(text) for _, text in messages] == [forms.MAX_SMS, 600 + room]


@limit(DEVICES, "Media files added in one call", forms.MAX_MEDIA, usual=5)
async def test_media(android, tmp_path):
    (file := tmp_path / "a.png").write_bytes(b"picture")
    await at_and_past(
        android,
        "device_event",
        forms.MAX_MEDIA,
        lambda n: {"event": "media", "paths": [str(file)] * n},
    )
    assert len(set(android.device.device.conditions.scanned)) == forms.MAX_MEDIA


@limit(DEVICES, "A launch's arguments, variables or extras", forms.MAX_OPTIONS, "of each", usual=15)
@limit(
    DEVICES,
    "A launch's argument, variable or extra",
    forms.MAX_OPTION_LENGTH,
    "characters",
    usual=1500,
)
async def test_launch_options(android):
    def extras(count, length):
        return {"bundleId": APP, "extras": {f"e{n}": "x" * length for n in range(count)}}

    await at_and_past(android, "app_launch", forms.MAX_OPTIONS, lambda n: extras(n, 1))
    await at_and_past(android, "app_launch", forms.MAX_OPTION_LENGTH, lambda n: extras(1, n))
    many, long = (intent.extras for intent in android.device.journal.intents)
    assert (len(many), len(long["e0"])) == (forms.MAX_OPTIONS, forms.MAX_OPTION_LENGTH)


@limit(DEVICES, "An Android command, with its URL or extras", MAX_REQUEST, "bytes", usual=4000)
@limit(DEVICES, "An Android command before Android 7", MAX_OLD_REQUEST, "bytes", usual=2000)
@pytest.mark.parametrize(("api", "most"), [(35, MAX_REQUEST), (23, MAX_OLD_REQUEST)])
async def test_an_adb_command(sandbox, api, most):
    server = AdbServer(Address(port=sandbox.adb_port))
    adb, text = AdbDevice(server, sandbox.add_android(api=api).id), "x" * (most - len("exec:echo "))
    assert await adb.raw_output("echo", text) == f"{text}\n".encode()
    with pytest.raises(PodiumError, match=f"{most:,} bytes"):
        await adb.raw_output("echo", text + "x")
    assert len(await server.devices()) == 2  # which the longer one would have brought down


@limit("Screens", "Depth of an Android tree, read by the UI server", MAX_DEPTH, "levels", usual=60,
       past="The UI server leaves out what is deeper")  # fmt: skip
async def test_tree_depth(android):
    node = (
        '<node class="a.TextView" package="a.b" enabled="true" bounds="[0,0][900,900]" text="{}">'
    )
    labels = [""] * MAX_DEPTH + ["deepest", "beyond"]
    nodes = "".join(map(node.format, labels)) + "</node>" * len(labels)
    android.device.show_dump(f"<hierarchy>{nodes}</hierarchy>")
    shown = json.dumps(await android.ok("inspect_screen"))
    assert ("deepest" in shown, "beyond" in shown) == (True, False)


@limit(DEVICES, "Emulators booted on one machine", len(emulators.PORTS), usual=16)
async def test_emulator_ports(server, monkeypatch):
    monkeypatch.setattr(emulators, "_is_free", lambda _: True)  # the real ports are not ours
    booting = emulators.Emulators(server.services.host, AdbServer(Address()))
    claim = booting._claim_port  # noqa: SLF001 - that many emulators would not fit here
    assert [claim() for _ in emulators.PORTS] == list(emulators.PORTS)
    with pytest.raises(PodiumError, match="in use"):
        claim()


@limit(DEVICES, "An app's manifest or Info.plist", MAX_PART, "bytes", usual=200_000,
       past="Installed, with no id or version reported")  # fmt: skip
def test_an_apps_description(tmp_path):
    plist = plistlib.dumps({"CFBundleIdentifier": "a.b"}).strip()
    for size, told in ((MAX_PART, True), (MAX_PART + 1, False)):
        padded = plist.replace(b"<dict>", b"<dict>" + b" " * (size - len(plist)))
        (tmp_path / "Info.plist").write_bytes(padded)
        assert bool(describe_bundle(tmp_path)) == told


async def logged(phone, *lines):
    phone.device.log("\n".join(lines))

    async def arrived():
        result = await phone.ok("device_logs", maxLines=1)
        return "".join(result["lines"]).endswith(lines[-1]) and result

    return await eventually(arrived, timeout=60)


@limit(LOGS, "Lines of a device's log that are kept", KEPT_RECORDS, usual=5000, past=DROPPED)
async def test_log_lines(android):
    await android.ok("device_logs", action="start")
    full = await logged(android, *map(str, range(KEPT_RECORDS)))
    assert (full["omitted"], "dropped" in full) == (KEPT_RECORDS - 1, False)
    assert (await logged(android, "one more"))["dropped"] == 1


@limit(
    LOGS, "Bytes of a device's log that are kept", KEPT_BYTES, "bytes", usual=10**6, past=DROPPED
)
async def test_log_bytes(android):
    await android.ok("device_logs", action="start")
    text = "x" * (1024 - len("12-31 23:59:59.999  2001  2001 I Demo    : "))
    lines = [text] * (KEPT_BYTES // 1024 - 1)
    assert "dropped" not in await logged(android, *lines, text.upper())
    assert (await logged(android, "one more"))["dropped"] == 1


@limit(LOGS, "A line of a device's log", LINE_BYTES, "bytes", usual=4100, past="Cut, ending in …")
@limit(LOGS, "How far back `device_logs` reads", MAX_MINUTES, "minutes", usual=60)
async def test_a_log_line_and_the_past(android):
    text = "x" * (LINE_BYTES - len("23:59:59.999 I Demo: "))
    android.device.log(f"{text}\n{text}y")
    past = await at_and_past(android, "device_logs", MAX_MINUTES, lambda n: {"sinceMinutes": n})
    assert [line.partition(": ")[2] for line in past["lines"]] == [text, f"{text}…"]
