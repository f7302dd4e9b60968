"""Finding adb, its devices and the virtual ones."""

import asyncio
import os
import sys

import psutil
import pytest

from podium_actors.bridges.adb import AdbServer, Address
from podium_actors.bridges.emulator_console import EmulatorConsole, console_port
from podium_actors.devices.android import emulators
from podium_actors.errors import PodiumError, UndeliveredError
from podium_actors.sandbox import Delays, make_apk
from tests import needs
from tests.harness import environment, eventually, in_process
from tests.sandbox.real_adb import free_port


async def test_f18_dead_entries_hide_no_healthy_one(android, sandbox):
    sandbox.add_android(serial="TESTSERIAL02", state="offline")
    sandbox.add_android(serial="TESTSERIAL01", state="unauthorized")
    listed = {d["udid"]: d for d in (await android.server.ok("device_list"))["android"]["devices"]}
    assert {udid: device["state"] for udid, device in listed.items()} == {
        android.device.id: "device",
        "TESTSERIAL01": "unauthorized",
        "TESTSERIAL02": "offline",
    }
    assert "Allow USB debugging" in listed["TESTSERIAL01"]["remediation"]
    error = await android.server.error("tap_on", udid="TESTSERIAL01", text="Count")
    assert (error["code"], error["remediation"]) == (
        "DEVICE_UNAVAILABLE",
        listed["TESTSERIAL01"]["remediation"],
    )
    await android.ok("tap_on", text="Count")
    sandbox.phone("TESTSERIAL01").set_state("device")
    await android.server.ok("inspect_screen", udid="android:TESTSERIAL01")


@pytest.mark.parametrize(
    ("variables", "address"),
    [
        ({}, "localhost:5037"),
        ({"ANDROID_ADB_SERVER_PORT": "6000"}, "localhost:6000"),
        ({"ANDROID_ADB_SERVER_ADDRESS": "lab", "ANDROID_ADB_SERVER_HOST": "no"}, "lab:5037"),
        ({"ADB_SERVER_SOCKET": "tcp:7000", "ANDROID_ADB_SERVER_PORT": "1"}, "localhost:7000"),
        ({"ADB_SERVER_SOCKET": "tcp:[::1]:7000"}, "::1:7000"),
        ({"ADB_SERVER_SOCKET": "localfilesystem:/run/adb"}, "/run/adb"),
    ],
)
def test_adbs_variables_have_adbs_precedence(variables, address):
    assert str(Address.from_environment(variables)) == address


async def test_a_bad_variable_is_named_and_the_server_carries_on(serve):
    server = await serve(ADB_SERVER_SOCKET="tcp:nonsense")
    assert "ADB_SERVER_SOCKET" in (await server.ok("device_list"))["android"]["reason"]
    assert "ADB_SERVER_SOCKET" in (await server.error("screen_size", udid="a"))["message"]
    await server.ok("podium_health")


async def test_android_serial_is_the_default_device(serve, sandbox):
    second = sandbox.add_android()
    await (await serve(ANDROID_SERIAL=second.id)).ok("tap_on", text="Sign in")
    assert [len(phone.journal.touches) for phone in sandbox.android] == [0, 1]


async def test_f23_with_no_adb_anywhere_the_places_searched_are_listed(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)  # whatever this machine has installed
    variables = {"HOME": str(tmp_path), "LOCALAPPDATA": str(tmp_path / "App Data")}
    env = environment(variables, tmp_path, ANDROID_ADB_SERVER_PORT=str(free_port()))
    async with in_process(env) as server:
        android = (await server.ok("device_list"))["android"]
        assert not android["available"]
        assert str(tmp_path / "App Data/Android/Sdk/platform-tools") in android["reason"]
        assert (await server.error("screen_size", udid="a"))["code"] == "TOOLCHAIN_MISSING"
        health = await server.ok("podium_health")
        assert (health["toolchain"]["adb"], health["gestureBackend"]) == (False, "none")
        assert "apt install adb" in health["fixes"]["adb"]


@pytest.mark.skipif(sys.platform == "win32", reason="the stand-in adb.exe is a script")
async def test_f23_adb_is_found_in_a_windows_sdk_and_its_output_is_cleaned(sandbox, env, tmp_path):
    ran = []

    async def adb(process):
        ran.append(process.argv[1:])
        await asyncio.to_thread(sandbox.restart_adb_server)
        return 0

    local = tmp_path / "Some User" / "AppData" / "Local"
    sandbox.add_program(local / "Android/Sdk/platform-tools/adb.exe", adb)
    sandbox.stop_adb_server()
    sandbox.android[0].faults.garbled_output = True
    variables = {k: v for k, v in env.items() if k not in ("ANDROID_HOME", "ANDROID_SDK_ROOT")}
    variables |= {"LOCALAPPDATA": str(local), "PODIUM_DISABLE_UI_SERVER": "1"}
    async with in_process(variables) as server:
        phone = server.on(sandbox.android[0])
        launched = await phone.ok("app_launch", bundleId="com.android.settings")
        screen, apps = await phone.ok("inspect_screen"), await phone.ok("app_list")
    assert ran == [["start-server"]]
    assert "设置" in [element["label"] for element in screen["elements"]]
    assert "com.android.settings" in [app["bundleId"] for app in apps["apps"]]
    assert "\\r" not in f"{launched}{screen}{apps}"


async def test_the_real_adb_server_is_started_on_the_configured_port(tmp_path):
    port = free_port()
    variables = {
        "PATH": os.path.dirname(needs.program("adb")),  # noqa: PTH120
        "HOME": str(tmp_path),
        "TMPDIR": str(tmp_path),
        "ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{port}",
        **dict.fromkeys(("ADB_MDNS", "ADB_USB", "ADB_EMU"), "0"),
        "ADB_LOCAL_TRANSPORT_MAX_PORT": "1",
    }
    try:
        async with in_process(environment(variables, tmp_path)) as server:
            assert (await server.ok("device_list"))["android"]["available"]
    finally:
        for process in psutil.process_iter(["name", "environ"]):
            if process.info["name"] == "adb" and (process.info["environ"] or {}).get("HOME") == str(
                tmp_path
            ):
                process.kill()


@pytest.fixture
def private_ports(monkeypatch):
    """Keeps clear of real emulators, and of the other test workers."""
    first = free_port()
    monkeypatch.setattr(emulators, "PORTS", range(first, first + 40, 2))


@pytest.mark.usefixtures("private_ports")
async def test_an_avd_boots_once_and_outlives_the_server(env, sandbox):
    sandbox.add_avd("Pixel_8")
    async with in_process(env) as server:
        (avd,) = (await server.ok("device_list"))["android"]["avds"]
        assert "device_boot" in (await server.error("screen_size", udid=avd["udid"]))["remediation"]
        names = ("android-avd:Pixel_8", "Pixel_8")
        boots = await asyncio.gather(*(server.ok("device_boot", udid=name) for name in names))
        assert sorted(boot["alreadyBooted"] for boot in boots) == [False, True]
        (udid,) = {boot["udid"] for boot in boots}
        await server.ok("set_location", udid=udid, latitude=1.5, longitude=-2)
        assert (await server.ok("device_boot", udid=udid))["alreadyBooted"]
        assert "avds" not in (await server.ok("device_list"))["android"]
    assert sandbox.phone(udid).location == (1.5, -2)


@pytest.mark.usefixtures("private_ports")
async def test_a_boot_that_fails_ends_the_emulator_that_it_started(server, sandbox):
    sandbox.add_avd("Slow")
    sandbox.set_delays(Delays(boot=600))
    boot = asyncio.create_task(server.error("device_boot", udid="Slow", timeoutMs=4000))
    await eventually(lambda: len(sandbox.android) == 2)
    assert (await boot)["code"] == "TIMEOUT"
    await eventually(lambda: len(sandbox.android) == 1)


async def test_the_console_reports_ko_a_wrong_token_and_line_breaks(sandbox, tmp_path):
    port = console_port(sandbox.add_android(avd="Pixel").id)
    console = EmulatorConsole(port, sandbox.home)
    assert await console.run("avd name") == "Pixel"
    for command, words in (("geo fix x", "KO"), ("avd name\nkill", "line break")):
        with pytest.raises(PodiumError, match=words):
            await console.run(command)
    (tmp_path / ".emulator_console_auth_token").write_text("wrong-token")
    with pytest.raises(UndeliveredError, match="auth_token") as caught:
        await EmulatorConsole(port, tmp_path).run("avd name")
    assert "wrong-token" not in caught.value.message


async def test_a_running_avd_never_passes_for_stopped(server, sandbox):
    phone = sandbox.add_android(avd="KOTLIN_Pixel")
    assert (await server.ok("device_boot", udid="KOTLIN_Pixel"))["udid"] == phone.id
    phone.hang()
    assert "avds" not in (await server.ok("device_list"))["android"]


async def test_an_avd_that_hangs_before_it_is_named_is_not_called_stopped(server, sandbox):
    phone = sandbox.add_android(avd="Pixel")
    phone.hang()
    (avd,) = (await server.ok("device_list"))["android"]["avds"]
    assert (avd["state"], avd["mayBe"]) == ("unconfirmed", [phone.id])


async def test_behind_a_remote_adb_server_this_machines_avds_are_not_offered(server, sandbox):
    sandbox.add_avd("Pixel")
    here, there = (
        emulators.Emulators(server.services.host, AdbServer(Address(host)))
        for host in ("localhost", "lab.invalid")
    )
    assert (await here.avds(), await there.avds()) == (["Pixel"], [])


async def test_a_phone_that_adb_may_not_open_is_named_with_its_remedy(sandbox):
    phone = sandbox.add_android(state="no permissions (missing udev rules?); see [a]")
    with pytest.raises(UndeliveredError) as caught:
        await AdbServer(Address(port=sandbox.adb_port)).connect(f"host:transport:{phone.id}")
    assert "udev" in caught.value.remediation


async def test_an_install_that_is_cut_short_leaves_no_file(server, sandbox, tmp_path):
    phone = server.on(sandbox.add_android(api=28))
    phone.device.delays = Delays(install=600)
    (apk := tmp_path / "a.APK").write_bytes(make_apk("a.b"))
    installing = asyncio.create_task(phone.call("app_install", path=str(apk)))
    await eventually(lambda: any("install" in c.argv for c in phone.device.journal.commands))
    installing.cancel()
    await eventually(lambda: not phone.device.device.files.names("/data/local/tmp"))


async def test_a_bundle_is_told_from_an_apk(android):
    assert "bundletool" in (await android.error("app_install", path="a.aab"))["remediation"]
