"""Whatever adb, a phone or an emulator says, its backend gives an answer or one of our errors."""
# ruff: noqa: SLF001 - the bytes go in below the socket

import asyncio
import io
import plistlib
import socket
import struct
import zipfile
from contextlib import ExitStack

import msgspec
import pytest

from podium_actors.automation.logs import Sieve
from podium_actors.automation.looking.raw_tree import without_passwords
from podium_actors.bridges.adb import AdbServer, Address
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.emulator_console import TOKEN_FILE, EmulatorConsole
from podium_actors.bridges.uiautomator import jar_path
from podium_actors.devices.android import app_dials, console_controls, dials, settings_dials
from podium_actors.devices.android.apps import PackageManager
from podium_actors.devices.android.controls import ShellControls
from podium_actors.devices.android.crashes import CrashLog
from podium_actors.devices.android.development import Development
from podium_actors.devices.android.display import Display
from podium_actors.devices.android.logcat import Logcat
from podium_actors.devices.android.shell import system_report
from podium_actors.devices.android.usage import Proc
from podium_actors.devices.android.webviews import _Target, _view_of
from podium_actors.devices.controls import About
from podium_actors.formats.android.apk import describe_apk
from podium_actors.formats.app_file import describe_bundle
from podium_actors.formats.apple.status_bar import parse_overrides
from podium_actors.formats.device_log import apple_record
from podium_actors.runtime.processes import Completed
from podium_actors.sandbox import Sandbox
from tests.harness import APP

BETWEEN = "\n~~~\n"
CAMERA = About(APP, "camera")


@pytest.fixture
def run():
    with asyncio.Runner() as runner:
        yield runner.run


class Replaying(AdbDevice):
    """Answers each command with the next of these texts."""

    def __init__(self, said):
        super().__init__(None, "phone")
        self._answers = iter(said.split(BETWEEN))

    async def script(self, *_):
        return Completed(0, next(self._answers, ""))


class Recording(AdbDevice):
    def __init__(self, sandbox, phone):
        super().__init__(AdbServer(Address(port=sandbox.adb_port)), phone.id)
        self.said = []

    async def script(self, *commands):
        place = len(self.said)
        self.said.append("")
        done = await super().script(*commands)
        self.said[place] = done.stdout
        return done


async def log_lines(adb):
    log = Logcat(adb)
    return list(Sieve().lines(log, await log.past(APP, 600, crashes=False)))


READS = {
    "apps": lambda adb: PackageManager(adb).list_apps(),
    "appearance": lambda adb: dials.Appearance(adb).get(CAMERA),
    "crashes": lambda adb: CrashLog(adb).crashes(),
    "font": lambda adb: settings_dials.FontScale(adb).get(CAMERA),
    "foreground": lambda adb: ShellControls(adb).foreground(),
    "launch": lambda adb: Proc(adb).launch_ms(APP, 600),
    "lock": lambda adb: dials.Locked(adb).get(CAMERA),
    "log": log_lines,
    "metrics": lambda adb: Display(adb).metrics(),
    "permissions": lambda adb: app_dials.Permissions(adb).get(CAMERA),
    "usage": lambda adb: Proc(adb).usage(APP),
    "windows": system_report,
}


@pytest.fixture(scope="module")
def eventful():
    with Sandbox(android=1) as sandbox:
        sandbox.add_android(api=28)
        for phone in sandbox.android:
            phone.show_anr(APP)
            for end in (phone.crash, phone.crash_natively):
                end()
                phone.show("login")
            phone.log("GET /items?token=abc")
            phone.set_field("email", "a", focus=True)
        yield sandbox


@pytest.mark.parametrize("read", READS)
def test_what_the_shell_prints(fuzz, run, eventful, read):
    seeds = []
    for phone in eventful.android[: 1 if read == "appearance" else 2]:
        adb = Recording(eventful, phone)
        assert run(READS[read](adb))
        seeds.append(BETWEEN.join(adb.said))
    fuzz(lambda said: run(READS[read](Replaying(said))), *seeds)


def peer_that_says(data, stack):
    ours, theirs = map(stack.enter_context, socket.socketpair())
    theirs.sendall(data)
    theirs.shutdown(socket.SHUT_WR)
    ours.settimeout(0)
    return ours.dup()


def block(text):
    return b"%04x%b" % (len(text), text)


def packet(kind, data):
    return struct.pack("<BI", kind, len(data)) + data


OPEN = b"OKAYOKAY"
LISTED = block(b"a-1   device usb:1 model:P_8 transport_id:3\nb no permissions (x); see [y]\n")
WIRE = {
    "devices": (lambda adb, _: adb.server.devices(), b"OKAY" + LISTED),
    "shell": (
        lambda adb, _: adb.attend(["ls"], int),
        OPEN + packet(1, b"podium-pid:12\nout") + packet(2, b"err") + packet(3, b"\0"),
    ),
    "old shell": (lambda adb, _: adb.attend(["ls"], int), OPEN + b"out\r\npodium-status:0\r\n"),
    "pull": (lambda adb, file: adb.pull("/a", file), OPEN + b"DATA\3\0\0\0abcDONE\0\0\0\0"),
    "size": (lambda adb, _: adb.file_size("/a"), OPEN + b"STAT" + bytes(12)),
    "reverse": (
        lambda adb, _: Development(adb).host_route(80),
        OPEN + block(b"host tcp:80 tcp:81\n"),
    ),
}


@pytest.mark.parametrize("service", WIRE)
def test_adbs_wire(fuzz, run, tmp_path, service):
    ask, seed = WIRE[service]

    def parse(data):
        adb = AdbDevice(AdbServer(Address()), "phone")
        adb._features = frozenset(() if service == "old shell" else ["shell_v2"])
        with ExitStack() as stack:
            adb.server._dial = lambda: asyncio.sleep(0, peer_that_says(data, stack))
            run(ask(adb, tmp_path / "pulled"))

    fuzz(parse, seed)


CONSOLE = {
    "level": (console_controls.BatteryLevel, "AC: online\npresent: true\ncapacity: 50"),
    "charging": (console_controls.Charging, "AC: online\nstatus: Not charging\ncapacity: 5"),
    "sensors": (console_controls.Sensors, "light = 1.5:0:-2"),
    "speed": (
        lambda console: console_controls.Shaping(console, "speed"),
        "  download speed:  57600 bits/s (7.0 KB/s)\n  upload speed:  28800 bits/s (3.5 KB/s)",
    ),
}


@pytest.mark.parametrize("dial", CONSOLE)
def test_the_console(fuzz, run, tmp_path, monkeypatch, dial):
    (tmp_path / TOKEN_FILE).write_text("token")
    make, reply = CONSOLE[dial]
    connect = asyncio.open_connection

    def parse(data):
        with ExitStack() as stack:
            sock = peer_that_says(data, stack)
            monkeypatch.setattr(asyncio, "open_connection", lambda *_: connect(sock=sock))
            found = run(make(EmulatorConsole(1, tmp_path)).get(About(item="light")))
        # It goes on record, and must come back from there as it was.
        assert msgspec.json.decode(msgspec.json.encode(found), type=type(found)) == found

    fuzz(parse, f"Authentication required\r\nOK\r\nOK\r\n{reply}\r\nOK\r\n".encode())


def zipped(name, data):
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(zipfile.ZipInfo(name), data)
    return packed.getvalue()


def test_an_apps_file(fuzz, tmp_path):
    def describe(data):
        (path := tmp_path / "app").write_bytes(data)
        return describe_apk(path) or describe_bundle(path)

    with zipfile.ZipFile(jar_path().with_name("app-uiautomator.apk")) as real:
        manifest = real.read("AndroidManifest.xml")
    info = {"CFBundleIdentifier": "a.b", "CFBundleVersion": 3, "Icons": [{"a": 1.5, "b": b"x"}]}
    lists = [plistlib.dumps(info, fmt=form) for form in plistlib.PlistFormat]
    lists.append(lists[0].replace(b"<real>1.5</real>", b"<date>2026-01-02T03:04:05Z</date>"))
    fuzz(lambda data: describe(zipped("AndroidManifest.xml", data)), manifest)
    fuzz(lambda data: describe(zipped("Payload/A.app/Info.plist", data)), *lists)
    fuzz(describe, zipped("Payload/A.app/Info.plist", lists[1]))


def test_the_smaller_texts(fuzz):
    fuzz(
        apple_record,
        "2026-01-02 03:04:05.678 Df Shop[7:1a] (Shop.debug.dylib) [a.shop:ui] Hi\nthere",
        "Jan  2 03:04:05.678901 Shop(UIKitCore)[7] <Notice>: Hi",
    )
    fuzz(parse_overrides, "Status Bar Overrides:\nTime: 9:41\nWiFi Mode: 3, WiFi Bars: 2\n")
    fuzz(without_passwords, '<node text="a>b" password="true" /><node text="c" password="false">')
    fuzz(
        lambda text: _view_of(_Target("1", description=text)).frame,
        '{"visible":true,"screenX":0,"screenY":300,"width":1080,"height":1900}',
    )
