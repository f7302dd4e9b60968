"""Conditions, events and management on Android, by what the stand-in then holds."""

import asyncio
import copy
import json
from dataclasses import fields
from typing import get_origin

import pytest

from podium_actors.bridges.emulator_console import EmulatorConsole
from podium_actors.devices.android.settings_dials import TALKBACK
from podium_actors.devices.backends import Backends
from podium_actors.devices.capabilities import Driver
from podium_actors.devices.controls import Controls
from podium_actors.devices.operations import OPERATIONS
from podium_actors.errors import PodiumError
from tests.harness import APP, eventually

CAMERA, COARSE, FINE, NOTIFY = (
    (APP, f"android.permission.{name}")
    for name in ("CAMERA", "ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION", "POST_NOTIFICATIONS")
)


@pytest.fixture
def emulator(server, sandbox):
    return server.on(sandbox.add_android(emulator=True))


def state(phone):
    device = phone.device.device
    conditions = copy.deepcopy(device.conditions)
    conditions.locales = {app: tag for app, tag in conditions.locales.items() if tag}
    rest = (device.settings, device.reverses, phone.device.clipboard or "", phone.device.awake)
    return conditions, *copy.deepcopy(rest)


def console(phone):
    return [" ".join(c.params) for c in phone.device.journal.calls if c.method == "console"]


async def test_every_condition_reaches_an_emulator_and_is_put_back_exactly(emulator):
    device = emulator.device.device
    device.handset.install(TALKBACK)
    device.settings["secure"].update(
        enabled_accessibility_services="a.b/.Fill", accessibility_enabled="1"
    )
    device.settings["global"]["window_animation_scale"] = "0.5"
    device.conditions.night, device.conditions.speed = "auto", (14.4, 57.6)
    device.conditions.granted.add(NOTIFY)
    emulator.device.clipboard = "theirs"
    before = state(emulator)
    wanted = {
        "appearance": "dark", "fontScale": 1.3, "reduceMotion": True, "screenReader": True,
        "autoRotate": False, "locale": "fr-FR", "batteryLevel": 7, "charging": False,
        "airplane": True, "mobileData": False, "proxy": "127.0.0.1:8080", "locked": True,
    }  # fmt: skip
    result = await emulator.ok(
        "device_set",
        **wanted,
        permissions={"location": "grant", "notifications": "revoke"},
        sensors={"acceleration": [1, -2.5, 3], "light": [400]},
        networkSpeed="edge",
        networkDelay="umts",
        clipboard="héllo\n日本",
    )
    now = device.conditions
    assert (now.night, now.locales, now.granted) == ("yes", {APP: "fr-FR"}, {COARSE, FINE})
    assert (now.battery, now.mains, now.battery_status) == (7, False, "discharging")
    assert (now.speed, now.delay, now.proxy) == ((473.6, 473.6), (35, 200), "127.0.0.1:8080")
    assert (now.sensors["acceleration"], now.sensors["light"]) == ([1, -2.5, 3], [400])
    assert device.settings["system"]["font_scale"] == "1.3"
    assert device.settings["system"]["accelerometer_rotation"] == "0"
    assert [v for k, v in device.settings["global"].items() if k.endswith("_scale")] == ["0"] * 3
    assert device.settings["global"]["airplane_mode_on"] == "1"
    assert device.settings["global"]["mobile_data"] == "0"
    services = device.settings["secure"]["enabled_accessibility_services"]
    assert services == f"a.b/.Fill:{TALKBACK}/.TalkBackService"
    assert (emulator.device.clipboard, emulator.device.awake) == ("héllo\n日本", False)
    assert wanted.items() <= result["applied"].items()
    assert (result["before"]["appearance"], result["before"]["batteryLevel"]) == ("auto", 100)
    assert (result["unverified"], result["bundleId"]) == (["proxy"], APP)
    assert "theirs" not in json.dumps(result)

    await emulator.ok("device_set", appearance="light", batteryLevel=50)
    restored = await emulator.ok("device_set", restore=True)
    assert set(restored["restored"]) == set(result["applied"])
    assert state(emulator) == before
    assert (await emulator.ok("device_set", restore=True))["restored"] == []


async def test_conditions_are_read_without_being_changed(emulator):
    emulator.device.clipboard = "copied"
    before = state(emulator)
    names = ["clipboard", "appearance", "permissions.camera", "sensors.humidity", "wifi", "proxy"]
    result = await emulator.ok("device_set", read=names)
    assert list(result["current"].values()) == ["copied", "light", "revoke", [50], True]
    assert result["unreadable"] == ["proxy"]
    assert state(emulator) == before


async def test_a_long_clipboard_comes_back_as_a_file_and_never_reaches_the_record(
    android, tmp_path
):
    android.device.clipboard = "hunter2"
    text = "ü" * 100_000
    result = await android.ok("device_set", clipboard=text, read=["clipboard"])
    assert android.device.clipboard == text
    assert (tmp_path / result["clipboardPath"]).read_text("utf-8") == text
    assert len(json.dumps(result)) < 1000
    (record,) = (tmp_path / "state" / "conditions").iterdir()
    assert not [word for word in ("hunter2", "ü") if word in record.read_text("utf-8")]
    await android.ok("device_set", restore=True)
    assert android.device.clipboard == "hunter2"


@pytest.mark.parametrize(
    ("start", "asked", "factor"),
    [
        (None, "accessibility-medium", "1.65"),
        (None, "increment", "1.12"),
        ("1.3", "decrement", "1.24"),
    ],
)
async def test_text_size_goes_by_name_and_by_step(android, start, asked, factor):
    system = android.device.device.settings["system"]
    system.update({"font_scale": start} if start else {})
    await android.ok("device_set", fontScale=asked)
    assert system["font_scale"] == factor


async def test_a_phone_reaches_a_proxy_on_this_machine_over_adb(android):
    device, before = android.device.device, state(android)
    result = await android.ok("device_set", proxy="http://127.0.0.1:8899")
    assert device.settings["global"]["http_proxy"] == result["applied"]["proxy"] == "127.0.0.1:8899"
    assert device.reverses == {"tcp:8899": "tcp:8899"}
    await android.ok("device_set", restore=True)
    assert ["settings", "put", "global", "http_proxy", ":0"] in [
        command.argv for command in android.device.journal.commands
    ]
    assert state(android) == before


@pytest.mark.parametrize("api", [28, 35])
async def test_overlapping_permissions_are_undone_in_order(server, sandbox, api):
    phone = server.on(sandbox.add_android(api=api))
    granted = phone.device.device.conditions.granted
    granted.add(FINE)
    await phone.ok("device_set", permissions={"CAMERA": "grant"}, bundleId=APP)
    await phone.ok("device_set", permissions={"camera": "reset", "all": "grant"}, bundleId=APP)
    assert granted == {COARSE, FINE, NOTIFY}
    await phone.ok("device_set", permissions={"all": "revoke"}, bundleId=APP)
    assert granted == set()
    await phone.ok("device_set", restore=True)
    assert granted == {FINE}


@pytest.mark.parametrize(
    ("wanted", "code", "words"),
    [
        ({"batteryLevel": 5}, "UNSUPPORTED", "emulator"),
        ({"increaseContrast": True}, "UNSUPPORTED", "iOS simulator"),
        ({"route": [[1, 2], [3, 4]]}, "UNSUPPORTED", "set_location"),
        ({"screenReader": True}, "UNSUPPORTED", "Accessibility Suite"),
        ({"permissions": {"siri": "grant"}}, "UNSUPPORTED", "camera"),
        ({"permissions": {"microphone": "grant"}}, "INVALID_ARGUMENT", "manifest"),
        ({"locale": "de", "bundleId": "no.such.app"}, "NOT_FOUND", "app_install"),
    ],
)
async def test_one_condition_that_fails_leaves_all_as_they_were(android, wanted, code, words):
    before = state(android)
    error = await android.error("device_set", appearance="dark", fontScale=2, **wanted)
    assert (error["code"], words in error["remediation"]) == (code, True)
    assert state(android) == before
    assert (await android.ok("device_set", restore=True))["restored"] == []


async def test_old_releases_and_wireless_phones_say_what_would_work(server, sandbox):
    old = server.on(sandbox.add_android(api=29))
    assert "Android 13" in (await old.error("device_set", locale="fr"))["remediation"]
    assert "Android 11" in (await old.error("device_set", airplane=True))["remediation"]
    wireless = server.on(sandbox.add_android(serial="adb-1._adb-tls-connect._tcp"))
    for cut in ({"wifi": False}, {"airplane": True}):
        assert "USB" in (await wireless.error("device_set", **cut))["remediation"]
    assert wireless.device.device.settings["global"]["wifi_on"] == "1"


async def test_a_passcode_makes_unlocking_an_error(android, monkeypatch):
    monkeypatch.setattr("podium_actors.automation.conditions.setting._READ_BACK_S", 0.1)
    await android.ok("device_set", locked=True)
    await android.ok("device_set", locked=False)
    assert android.device.awake
    android.device.device.conditions.keyguard = True
    assert "passcode" in (await android.error("device_set", locked=False))["remediation"]


@pytest.mark.parametrize(
    "text", ["code 1234", "a\nkill", "a\rkill\r", "a\\nb\\", " é日本😀\0 ", "x" * 1000]
)
async def test_an_sms_arrives_whole_and_is_never_a_second_command(emulator, text):
    await emulator.ok("device_event", event="sms", number="+15551234", text=text)
    assert emulator.device.device.conditions.messages == [("+15551234", text)]
    assert len(console(emulator)) == 1


async def test_the_console_refuses_what_would_split_into_two_commands(emulator, sandbox):
    error = await emulator.error("device_event", event="sms", number="555", text="日" * 1000)
    assert error["code"] == "INVALID_ARGUMENT"
    port = int(emulator.device.id.removeprefix("emulator-"))
    with pytest.raises(PodiumError, match="line break"):
        await EmulatorConsole(port, sandbox.home).run("sms send 555 a\nkill")
    assert console(emulator) == []


async def test_a_permission_is_reset_where_its_flags_cannot_be_cleared(server, sandbox):
    phone = server.on(sandbox.add_android(api=31))
    await phone.ok("device_set", permissions={"camera": "grant"}, bundleId=APP)
    await phone.ok("device_set", permissions={"camera": "reset"}, bundleId=APP)
    assert (APP, "android.permission.CAMERA") not in phone.device.device.conditions.granted


async def test_mobile_data_is_read_from_the_sim_that_carries_it(android):
    device = android.device.device
    device.properties["persist.radio.multisim.config"] = "dsds"
    table = device.settings["global"]
    table.update(multi_sim_data_call="2", mobile_data2="1")
    assert (await android.ok("device_set", mobileData=False))["applied"] == {"mobileData": False}
    assert (table["mobile_data"], table["mobile_data2"]) == ("1", "0")
    await android.ok("device_set", restore=True)
    assert table["mobile_data2"] == "1"


async def test_calls_fingers_keys_and_rotation(emulator):
    now = emulator.device.device.conditions
    refused = await emulator.error("device_event", event="call", number="555", callAction="accept")
    assert (refused["code"], "KO: no current call" in refused["message"]) == (
        "COMMAND_FAILED",
        True,
    )
    await emulator.ok("device_event", event="call", number="555")
    await emulator.ok("device_event", event="call", number="555", callAction="hold")
    busy = await emulator.error("device_event", event="call", number="555", callAction="busy")
    assert "outbound" in busy["message"]
    assert now.calls == {"555": "hold"}
    await emulator.ok("device_event", event="match", fingerId=3)
    assert now.finger == 3
    await emulator.ok("device_event", event="mismatch")
    assert now.finger > 10
    await emulator.ok("device_event", event="liftFinger")
    assert now.finger is None
    for key in ("dpad_up", "NOTIFICATIONS", "DELETE"):
        await emulator.ok("device_event", event="key", key=key)
    assert [key.name for key in emulator.device.journal.keys] == ["DPAD_UP", "NOTIFICATION", "DEL"]
    await emulator.ok("device_event", event="rotate")
    assert emulator.device.rotation == 3


async def test_media_is_pushed_and_scanned_and_overwrites_nothing(android, tmp_path):
    paths = [tmp_path / "my café; rm.png", tmp_path / "my cafè; rm.png"]
    paths.append(tmp_path / "IOException.PNG")  # the scanner echoes its name
    for number, path in enumerate(paths):
        path.write_bytes(b"picture %d" % number)
    await android.ok("device_event", event="media", paths=list(map(str, paths)))
    device = android.device.device
    assert list(map(device.files.read, device.conditions.scanned)) == [
        p.read_bytes() for p in paths
    ]
    for bad in ("missing.png", "notes.txt"):
        given = [str(paths[0]), str(tmp_path / bad)]
        assert bad in (await android.error("device_event", event="media", paths=given))["message"]
    assert len(device.conditions.scanned) == 3


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_a_card_and_a_certificate_arrive_however_saved(serve, sandbox, tmp_path, encoding):
    phone, simulator = sandbox.android[0], sandbox.add_simulator()
    server, card = await serve(**sandbox.env), "BEGIN:VCARD\r\nFN:Zoë\r\nEND:VCARD\r\n"
    (tmp_path / "a.VCF").write_bytes(card.encode(encoding))
    (tmp_path / "a.PEM").write_bytes("-----BEGIN CERTIFICATE-----\r\n".encode(encoding))
    await server.on(phone).ok("device_event", event="media", paths=[str(tmp_path / "a.VCF")])
    await server.on(simulator).ok("device_manage", action="addCert", path=str(tmp_path / "a.PEM"))
    assert phone.device.files.read("/sdcard/Download/a.VCF") == card.encode()
    assert simulator.device.handset.conditions.certificates == [("add-cert", "a.PEM")]


async def test_a_boot_opens_a_window_only_where_there_is_none(serve, sandbox):
    simulator = sandbox.add_simulator(booted=False)
    server = await serve(**sandbox.env)
    await server.on(simulator).ok("device_boot")
    await server.on(sandbox.android[0]).ok("device_boot", window=True)
    assert sandbox.runs("open") == []
    await server.on(simulator).ok("device_boot", window=True)
    assert [run.argv[-1] for run in sandbox.runs("open")] == [simulator.id]


async def test_snapshots_and_shutting_down(emulator, sandbox):
    async def names():
        return (await emulator.ok("device_manage", action="listSnapshots"))["snapshots"]

    assert await names() == []
    await emulator.ok("inspect_screen")
    await emulator.ok("device_manage", action="saveSnapshot", name="clean-1.0")
    assert await names() == ["clean-1.0"]
    await emulator.ok("device_set", appearance="dark")
    await emulator.ok("device_manage", action="loadSnapshot", name="clean-1.0")
    assert emulator.device.device.conditions.night == "no"
    await emulator.ok("inspect_screen")
    missing = await emulator.error("device_manage", action="loadSnapshot", name="other")
    assert (missing["code"], "clean-1.0" in missing["remediation"]) == ("NOT_FOUND", True)
    await emulator.ok("device_manage", action="deleteSnapshot", name="clean-1.0")
    assert await names() == []
    assert "-wipe-data" in (await emulator.error("device_manage", action="erase"))["remediation"]
    await emulator.ok("device_manage", action="shutdown")
    assert emulator.device not in sandbox.android
    again = await emulator.server.ok("device_manage", udid="Sandbox_1", action="shutdown")
    assert again["alreadyOff"]


@pytest.mark.parametrize(
    ("tool", "arguments"),
    [
        ("device_manage", {"action": "shutdown"}),
        ("device_manage", {"action": "erase"}),
        ("device_manage", {"action": "listSnapshots"}),
        ("device_manage", {"action": "resetKeychain"}),
        ("device_event", {"event": "sms", "number": "555", "text": "a"}),
        ("device_event", {"event": "push", "payload": {"aps": {}}}),
        ("device_event", {"event": "match"}),
        ("app_launch", {"bundleId": APP, "environment": {"A": "b"}}),
    ],
)
async def test_what_a_phone_cannot_do_is_unsupported(android, tool, arguments):
    error = await android.error(tool, **arguments)
    assert (error["code"], "do that" in error["message"]) == ("UNSUPPORTED", False)
    assert android.device.app.running


def test_every_capability_has_words_for_a_device_that_lacks_it():
    slots = {field.name for holder in (Driver, Controls) for field in fields(holder)
             if get_origin(field.type) is Backends}  # fmt: skip
    assert slots == set(OPERATIONS)


async def test_a_virtual_device_without_a_battery_says_so(emulator):
    emulator.device.device.conditions.has_battery = False
    for wish in ({"batteryLevel": 0}, {"charging": False}):
        assert "hw.battery" in (await emulator.error("device_set", **wish))["remediation"]


@pytest.mark.parametrize(("api", "mode"), [(30, "custom"), (35, "custom_bedtime")])
async def test_a_night_schedule_is_put_back(server, sandbox, api, mode):
    phone = server.on(sandbox.add_android(api=api))
    phone.device.device.conditions.night = mode
    await phone.ok("device_set", appearance="dark")
    await phone.ok("device_set", restore=True)
    assert phone.device.device.conditions.night == mode


async def test_a_night_mode_that_android_cannot_name_is_not_owed_for_ever(android):
    android.device.device.conditions.night = "unknown"
    assert (await android.ok("device_set", appearance="dark"))["unverified"] == ["appearance"]
    assert "does not tell" in (await android.error("device_set", restore=True))["message"]
    assert (await android.ok("device_set", restore=True))["restored"] == []


async def test_launch_options_restart_the_app_and_a_reset_keeps_its_locale(android):
    device = android.device.device
    await android.ok("tap_on", text="Count")
    await android.ok("app_launch", bundleId=APP)
    assert android.device.app.count == 1
    extras = {"user.name": "a b'; $(x)", "fast": True, "n": 3}
    await android.ok("app_launch", bundleId=APP, locale="pt_BR", extras=extras)
    assert android.device.journal.intents[-1].extras == {**extras, "fast": "true", "n": "3"}
    assert {"--es", "--ez", "--ei", "-S"} <= set(android.device.journal.commands[-1].argv)
    assert device.handset.demo.starts == 2
    device.conditions.granted.add(CAMERA)
    await android.ok("device_manage", action="resetApp", bundleId=APP)
    assert (android.device.app.running, device.conditions.granted) == (False, set())
    assert device.conditions.locales == {APP: "pt-BR"}
    await android.ok("device_set", restore=True)
    assert device.conditions.locales == {APP: ""}


async def test_the_app_in_front_and_the_users_apps(android):
    assert (await android.ok("app_state"))["bundleId"] == APP
    await android.ok("app_launch", bundleId="com.android.settings")
    assert (await android.ok("app_state"))["bundleId"] == "com.android.settings"
    apps = (await android.ok("app_list", includeSystem=False))["apps"]
    assert [app["bundleId"] for app in apps] == [APP]
    assert (await android.ok("screen_size"))["density"] == 420 / 160


async def test_the_raw_tree_is_saved_whole_without_passwords(android, tmp_path):
    android.device.show("login")
    android.device.set_field("password", "hunter2")
    result = await android.ok("inspect_screen", format="raw")
    whole = (tmp_path / result["path"]).read_bytes().decode()
    assert whole.rstrip().endswith("</hierarchy>")
    assert 'password="true"' in whole
    assert "hunter2" not in whole
    assert whole.startswith(result["text"])
    assert result["truncated"] == (whole != result["text"])


async def test_a_swipe_takes_the_time_that_is_asked(android):
    await android.ok("swipe", direction="up", durationMs=50)
    assert android.device.journal.swipes[-1].duration == pytest.approx(0.05)


async def test_a_recording_ends_by_itself_after_max_ms(android):
    assert (await android.ok("record_start", maxMs=200))["maxMs"] == 200
    await eventually(lambda: not any(p.argv[0] == "screenrecord" for p in processes(android)))
    assert (await android.ok("record_stop"))["endedBy"] == "watchdog"


def processes(phone):
    return list(phone.device.device.processes.values())


@pytest.mark.parametrize(
    ("tool", "arguments", "words"),
    [
        ("device_set", {}, "a condition"),
        ("device_set", {"fontScale": 9}, "0.25 to 5"),
        ("device_set", {"fontScale": "huge"}, "extra-large"),
        ("device_set", {"locale": "fr; rm"}, "fr-FR"),
        ("device_set", {"proxy": "u:p@host:80"}, "without a user"),
        ("device_set", {"proxy": "host:80\nkill"}, "host:port"),
        ("device_set", {"statusBar": {"wifiBars": 4}}, "0 to 3"),
        ("device_set", {"statusBar": {"clock": "9"}}, "operatorName"),
        ("device_set", {"sensors": {"light": [1e5]}}, "10000"),
        ("device_set", {"sensors": {"light\nkill": [1]}}, "humidity"),
        ("device_set", {"route": [[1, 2]]}, "2 to 100"),
        ("device_set", {"routeSpeed": 3}, "needs a route"),
        ("device_set", {"permissions": {"-a": "grant"}}, "camera"),
        ("device_set", {"read": ["sensors"]}, "sensors.light"),
        ("device_event", {"event": "sms", "number": "555"}, "needs text"),
        ("device_event", {"event": "call", "number": "555\n"}, "digits"),
        ("device_event", {"event": "rotate", "text": "a"}, "takes no text"),
        ("device_event", {"event": "push", "payload": {"alert": "a"}}, "aps"),
        ("device_event", {"event": "push", "payload": {"aps": {"a": "é" * 2100}}}, "4096"),
        ("device_event", {"event": "key", "key": "FLY"}, "DPAD_UP"),
        ("device_manage", {"action": "erase", "bundleId": APP}, "takes no bundleId"),
        ("device_manage", {"action": "saveSnapshot", "name": "a b"}, "letters"),
        ("app_launch", {"bundleId": APP, "environment": {"A B": "c"}}, "identifiers"),
    ],
)
async def test_bad_input_reaches_no_device(android, sandbox, tool, arguments, words):
    error = await android.error(tool, **arguments)
    assert (error["code"], words in error["message"]) == ("INVALID_ARGUMENT", True), error
    assert sandbox.adb_requests == []


async def test_a_snapshot_outlasts_the_usual_deadline(serve, sandbox, monkeypatch):
    run = EmulatorConsole.run

    async def slowly(console, command):
        await asyncio.sleep(1.5 if "snapshot save" in command else 0)
        return await run(console, command)

    monkeypatch.setattr(EmulatorConsole, "run", slowly)
    emulator = (await serve(PODIUM_TIMEOUT_MS="1000")).on(sandbox.add_android(emulator=True))
    await emulator.ok("device_manage", action="saveSnapshot", name="big")
    listed = await emulator.ok("device_manage", action="listSnapshots", timeoutMs=20_000)
    assert "big" in listed["snapshots"]
