"""The limits of builds, crash reports, recordings and alerts."""

import io
import json

import pytest

from podium_actors.automation.acting.alerts import LISTED_BUTTONS
from podium_actors.automation.builds.plan import MAX_CHOSEN_TESTS
from podium_actors.devices import crash_files
from podium_actors.formats.apple.crash import parse_report
from podium_actors.formats.build_log import KEPT_ERRORS, LINE_BYTES, BuildLog
from podium_actors.formats.crash import MAX_FRAMES
from podium_actors.formats.test_results import KEPT_FAILURES, MESSAGE_CHARACTERS, Tally, add_junit
from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android.apk import make_apk
from podium_actors.tools.builds import MAX_DEVICES
from podium_actors.tools.crashes import MAX_HEADER
from podium_actors.tools.recording import MAX_RECORDING_MS
from tests.limits.table import limit

BUILDS = "Logs and builds"


@pytest.fixture
def sandbox():
    with Sandbox(android=1, simulators=1) as running:
        yield running


@pytest.fixture
def report(sandbox):
    sandbox.crash_reports.mkdir(parents=True, exist_ok=True)
    return sandbox.crash_reports / "Shop.ips"


def errors_in(text):
    log = BuildLog()
    log.feed(text.encode())
    return log.errors


def failing(count, message="no"):
    case, tally = f'<testcase name="t"><failure message="{message}"/></testcase>', Tally()
    add_junit(tally, io.BytesIO(f"<testsuite>{case * count}</testsuite>".encode()))
    return tally


@limit(BUILDS, "A build's errors", KEPT_ERRORS, usual=100, past="The rest are only in its log")
def test_errors():
    for count in (KEPT_ERRORS, KEPT_ERRORS + 1):
        errors = errors_in("".join(f"A.java:{n + 1}: error: no\n" for n in range(count)))
        assert (len(errors), errors[-1].line) == (KEPT_ERRORS, KEPT_ERRORS)


@limit(
    BUILDS,
    "A line of a build's output",
    LINE_BYTES,
    "bytes",
    usual=400,
    past="Cut, but not in its log",
)
def test_a_line():
    end = ":1: error: no"
    for more, message in ((0, "no"), (1, "n")):
        (error,) = errors_in("a" * (LINE_BYTES - len(end) + more) + f"{end}\n")
        assert error.message == message


@limit(BUILDS, "Failed unit tests", KEPT_FAILURES, usual=100, past="The rest are only counted")
def test_failures():
    for count in (KEPT_FAILURES, KEPT_FAILURES + 1):
        tally = failing(count)
        assert (len(tally.failures), tally.counts["failed"]) == (KEPT_FAILURES, count)


@limit(
    BUILDS,
    "An error's or failure's message",
    MESSAGE_CHARACTERS,
    "characters",
    usual=200,
    past="Cut",
)
def test_a_message():
    whole = "x" * MESSAGE_CHARACTERS
    assert failing(1, whole).failures[0].message == whole
    assert failing(1, f"{whole}x").failures[0].message == f"{whole[:-1]}…"


@limit(BUILDS, "Tests named in `onlyTesting`", MAX_CHOSEN_TESTS, usual=100)
async def test_chosen_tests(server, sandbox, tmp_path):
    async def xcodebuild(call):
        ran.extend(word for word in call.argv if word.startswith("-only-testing:"))
        return 0

    ran, names = [], [f"ShopTests/CartTests/testCase{n}" for n in range(MAX_CHOSEN_TESTS)]
    sandbox.add_program(sandbox.bin / "xcodebuild", xcodebuild)
    (project := tmp_path / "A.xcodeproj").mkdir()
    asked = {"projectPath": str(project), "action": "test", "scheme": "A", "destination": "id=1"}
    await server.call("app_build", onlyTesting=names, **asked)
    error = await server.error("app_build", onlyTesting=[*names, "More"], **asked)
    assert (len(ran), error["code"]) == (MAX_CHOSEN_TESTS, "INVALID_ARGUMENT")


@limit(BUILDS, "Devices that a build installs on", MAX_DEVICES, usual=12)
async def test_devices(server, sandbox, tmp_path):
    (apks := tmp_path / "app/build/outputs/apk/debug").mkdir(parents=True)
    (apks / "app.apk").write_bytes(make_apk("com.example.shop"))
    (tmp_path / "gradlew").touch()
    phones = [sandbox.add_android() for _ in range(MAX_DEVICES)]
    asked, udids = {"projectPath": str(tmp_path)}, [phone.id for phone in phones]
    await server.ok("app_build", udids=udids, **asked)
    assert all("com.example.shop" in phone.packages for phone in phones)
    error = await server.error("app_build", udids=[*udids, sandbox.android[0].id], **asked)
    assert error["code"] == "INVALID_ARGUMENT"


@limit(
    BUILDS,
    "A crash report's file",
    crash_files.MAX_BYTES,
    "bytes",
    usual=500_000,
    past="Its start is read, with no summary",
)
def test_a_reports_file(report):
    start, end = '{}\n{"procName":"Shop","notes":"', '"}'
    for more, process in ((0, "Shop"), (1, "")):
        report.write_text(start.ljust(crash_files.MAX_BYTES - len(end) + more, "x") + end)
        crash = crash_files.read_report(report)
        assert (crash.process, crash.body[:11]) == (process, '{"procName"')


@limit(
    BUILDS,
    "A crash report's `header`",
    MAX_HEADER,
    "characters",
    usual=600,
    past="The fields that do not fit are left out",
)
async def test_a_reports_header(server, report):
    for more, kept in ((0, ["a", "b"]), (1, ["a"])):
        report.write_text(json.dumps({"a": "x" * (MAX_HEADER - 3 + more), "b": "y"}) + "\n{}")
        assert list((await server.ok("crash_get", id=report.name))["header"]) == kept


@limit(
    BUILDS,
    "Frames in a crash's `summary`",
    MAX_FRAMES,
    usual=15,
    past="The outer ones are only in `body`",
)
def test_frames():
    for count in (MAX_FRAMES, MAX_FRAMES + 1):
        threads = [{"frames": [{"symbol": str(n)} for n in range(count)]}]
        crash = parse_report("{}\n" + json.dumps({"faultingThread": 0, "threads": threads}))
        assert (len(crash.frames), crash.frames[-1]) == (MAX_FRAMES, f"??? {MAX_FRAMES - 1}")


@limit("Devices", "A recording's `maxMs`", MAX_RECORDING_MS, "ms", usual=600_000)
async def test_a_recordings_length(server, sandbox):
    simulator = server.on(sandbox.simulators[0])
    error = await simulator.error("record_start", maxMs=MAX_RECORDING_MS + 1)
    assert error["code"] == "INVALID_ARGUMENT"
    assert (await simulator.ok("record_start", maxMs=MAX_RECORDING_MS))["maxMs"] == MAX_RECORDING_MS
    await simulator.ok("record_stop")


@limit(
    "Screens",
    "An alert's buttons",
    LISTED_BUTTONS,
    usual=6,
    past="The rest are not listed, but can be pressed",
)
async def test_an_alerts_buttons(server, sandbox, monkeypatch):
    monkeypatch.setattr("podium_actors.automation.acting.alerts._CLOSE_WAIT_S", 0.1)

    def node(kind, label, y, height):
        frame = {"x": 0, "y": y, "width": 402, "height": height}
        return {"type": kind, "role": f"AX{kind}", "AXLabel": label, "frame": frame}

    labels = [f"Choice {n}" for n in range(LISTED_BUTTONS + 1)]
    buttons = [node("Button", label, 100 + 16 * n, 16) for n, label in enumerate(labels)]
    sheet = node("Sheet", "Choose", 100, 700) | {"children": buttons}
    simulator = server.on(sandbox.simulators[0])
    simulator.device.show_tree(
        json.dumps([node("Application", "A", 0, 874) | {"children": [sheet]}])
    )
    assert (await simulator.ok("handle_alert"))["buttons"] == labels[:-1]
    await simulator.call("handle_alert", action="accept", button=labels[-1])  # it cannot close
    assert simulator.hits == labels[-1:]
