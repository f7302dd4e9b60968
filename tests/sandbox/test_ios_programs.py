import json
import signal
import subprocess
import time
from functools import partial

import pytest

from podium_actors.sandbox import APP_ID, Identity, Sandbox, SandboxProcess, make_app
from tests import needs
from tests.sandbox.mac import line_with, played_seconds, run, running


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1, iphones=1) as sandbox:
        yield sandbox


@pytest.fixture
def phone(sandbox):
    return sandbox.simulators[0]


@pytest.fixture
def simctl(sandbox):
    return partial(run, sandbox, "xcrun", "simctl")


@pytest.fixture
def devicectl(sandbox):
    def call(*args):
        return json.loads(run(sandbox, "xcrun", "devicectl", *args, "--json-output", "-").stdout)

    return call


def test_a_sandbox_with_no_ios_has_no_programs():
    with Sandbox() as sandbox:
        assert "PATH" not in sandbox.env


def test_the_life_of_a_simulator(sandbox, simctl):
    off, gone = sandbox.add_simulator(booted=False), sandbox.add_simulator(available=False)
    runtimes = json.loads(simctl("list", "devices", "-j").stdout)["devices"]
    listed = {each["udid"]: each for devices in runtimes.values() for each in devices}
    assert (listed[off.id]["state"], listed[gone.id]["isAvailable"]) == ("Shutdown", False)
    assert "Unable to lookup in current state: Shutdown" in simctl("launch", off.id, APP_ID).stderr
    assert simctl("bootstatus", off.id, "-b").returncode == 0
    assert "in current state: Booted" in simctl("boot", off.id).stderr
    assert simctl("launch", off.id, APP_ID, env={"SIMCTL_CHILD_A": "b"}).stdout.startswith(APP_ID)
    assert off.journal.intents[-1].extras == {"A": "b"}
    assert "Invalid device" in simctl("boot", sandbox.iphones[0].id).stderr
    sandbox.toolchain.failing.add("simctl list")
    assert simctl("list", "devices", "-j").returncode == 1


def test_apps_on_a_simulator(sandbox, simctl, phone, tmp_path):
    assert simctl("install", phone.id, make_app(tmp_path / "A.app", device=True)).returncode
    simctl("install", phone.id, make_app(tmp_path / "B.app", "org.example.b"))
    plist = simctl("listapps", phone.id).stdout
    assert "ApplicationType = User;" in plist
    apps = json.loads(
        run(sandbox, "plutil", "-convert", "json", "-o", "-", "-", stdin=plist).stdout
    )
    assert set(apps) == {APP_ID, "com.apple.Preferences", "org.example.b"}
    assert "found nothing to terminate" in simctl("terminate", phone.id, "org.example.b").stderr
    assert f"UIKitApplication:{APP_ID}[" in simctl("spawn", phone.id, "launchctl", "list").stdout
    simctl("openurl", phone.id, "shop://item?id=7&ref=a%20b#top")
    assert phone.app.link == "shop://item?id=7&ref=a%20b#top"


def test_plutil_reads_a_real_listing(sandbox):
    path = needs.shared("samples/simctl/listapps-trimmed.txt")
    apps = json.loads(run(sandbox, "plutil", "-convert", "json", "-o", "-", path).stdout)
    assert apps["com.example.app"]["CFBundleVersion"] == "6940515"


def test_location_and_the_pasteboard(simctl, phone):
    simctl("location", phone.id, "set", "-33.9,151.2")
    assert phone.location == (-33.9, 151.2)
    simctl("pbcopy", phone.id, stdin="東京")
    phone.faults.silent_pbcopy = True
    assert simctl("pbcopy", phone.id, stdin="lost").returncode == 0
    assert simctl("pbpaste", phone.id).stdout == "東京"


def test_a_recording_plays_only_after_an_interrupt(sandbox, phone, tmp_path):
    video, launched = tmp_path / "video.mp4", time.monotonic()
    with running(sandbox, "xcrun", "simctl", "io", phone.id, "recordVideo", video) as recorder:
        line_with(recorder.stderr, "Recording started")
        started = time.monotonic()
        phone.show("stopwatch")
        time.sleep(0.8)
        assert b"moov" not in video.read_bytes()
        least = time.monotonic() - started
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(30) == 0
        most = time.monotonic() - launched
    assert least - 0.2 <= played_seconds(video) <= most + 0.2


def test_a_crash_leaves_a_report(sandbox, phone):
    phone.crash()
    (report,) = (sandbox.home / "Library/Logs/DiagnosticReports").glob("*.ips")
    header, body = map(json.loads, report.read_text().split("\n", 1))
    assert header["bundleID"] == APP_ID
    assert body["coalitionName"].endswith(phone.id)


def test_devicectl_follows_the_version_of_xcode(sandbox, devicectl):
    phone = sandbox.iphones[0]
    devices = devicectl("list", "devices")["result"]["devices"]
    assert [each["properties"]["hardware"]["reality"] for each in devices] == [
        "simulated",
        "physical",
    ]
    turn = ["device", "orientation", "set", "landscapeRight", "--device", phone.id]
    devicectl(*turn)
    assert phone.rotation == 3
    sandbox.toolchain.xcode = (16, 4)
    (only,) = devicectl("list", "devices")["result"]["devices"]
    assert only["hardwareProperties"]["udid"] == phone.id != only["identifier"]
    assert "Unknown subcommand" in run(sandbox, "xcrun", "devicectl", *turn).stderr
    sandbox.toolchain.xcode = (14, 3)
    assert "unable to find utility" in run(sandbox, "xcrun", "devicectl", *turn).stderr


def test_a_phone_takes_only_signed_apps(sandbox, devicectl, tmp_path):
    phone = sandbox.iphones[0]
    unsigned = make_app(tmp_path / "A.app", "org.example.a", device=True, signed=False)
    signed = make_app(tmp_path / "B.app", "org.example.b", device=True)
    assert "not signed at all" in run(sandbox, "codesign", "-dv", unsigned).stderr
    assert f"TeamIdentifier={Identity().team}" in run(sandbox, "codesign", "-dv", signed).stderr
    on_phone = ["--device", phone.id]
    assert "No code signature" in str(devicectl("device", "install", "app", *on_phone, unsigned))
    devicectl("device", "install", "app", *on_phone, signed)
    launched = devicectl("device", "process", "launch", *on_phone, "org.example.b")["result"]
    assert phone.foreground == "org.example.b"
    pid = launched["process"]["processIdentifier"]
    devicectl("device", "process", "terminate", *on_phone, "--pid", pid)
    assert phone.foreground == "com.apple.springboard"


def test_openssl_finds_the_team_in_the_certificate(sandbox):
    identities = run(sandbox, "security", "find-identity", "-v", "-p", "codesigning").stdout
    pem = run(sandbox, "security", "find-certificate", "-a", "-c", identities.split('"')[1], "-p")
    argv = [needs.program("openssl"), "x509", "-noout", "-subject"]
    subject = subprocess.check_output(argv, input=pem.stdout, text=True)
    assert f"OU={Identity().team}" in subject.replace(" ", "")


def test_a_sandbox_process_has_ios_devices():
    with SandboxProcess(1, simulators=1, iphones=1) as sandbox:
        assert sandbox.ids[1:] == sandbox.simulators + sandbox.iphones
        assert list(sandbox.start_wda()) == sandbox.ids[1:]
        sandbox.show("form")
        assert {app["screen"] for app in sandbox.app().values()} == {"form"}
        assert sandbox.wda_project.is_dir()
        assert sandbox.runs() == []
