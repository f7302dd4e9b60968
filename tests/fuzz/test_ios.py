"""What Xcode's tools, Gradle, Maestro and the recorders write, damaged."""

import base64
import io
import json
from contextlib import suppress

import msgspec

from podium_actors.automation.builds.output import redacted
from podium_actors.bridges.wda_build import diagnosis
from podium_actors.devices.ios.inventory import phone_info, simulator_info
from podium_actors.devices.ios.pictures import from_base64
from podium_actors.formats import maestro_text
from podium_actors.formats.apple import devicectl, simctl, xcodebuild_json
from podium_actors.formats.apple.crash import parse_report
from podium_actors.formats.build_log import BuildLog
from podium_actors.formats.crash import report_text
from podium_actors.formats.media import mp4, mp4_join
from podium_actors.formats.test_results import Tally, add_junit, parse_xcresult
from podium_actors.tools.crashes import _summary
from tests.videos import ffmpeg

UDID = "AAAAAAAA-0000-0000-0000-000000000001"
RUNTIME = "com.apple.CoreSimulator.SimRuntime.iOS-26-5"
IPS = '{"app_name":"Shop","timestamp":"2026-02-05 08:28:58.00 +0100","bundleID":"a.b"}\n'
IPS += json.dumps(
    {
        "procName": "Shop",
        "pid": 7,
        "coalitionName": f"com.apple.CoreSimulator.SimDevice.{UDID}",
        "exception": {"type": "EXC_CRASH", "signal": "SIGABRT"},
        "asi": {"libswiftCore.dylib": ["Fatal error: nil"]},
        "faultingThread": 0,
        "threads": [{"queue": "main", "frames": [{"imageIndex": 0, "imageOffset": 16}]}],
        "usedImages": [{"name": "Shop"}],
    }
)
CRASH = """Process: Shop [7]
Date/Time: 2016-03-15 08:26:41.000 -0700
Exception Type: EXC_CRASH (SIGABRT)

Thread 0 Crashed:: Dispatch queue: main
0   Shop   0x0000000100 main + 10
"""
BUILD = b"""/a/V.swift:3:7: error: no such module 'X'
e: file:///a%20b/M.kt:4:9 Unresolved reference: x
e: /a/M.kt: (4, 9): Type mismatch
    export TOKEN\\=abc
Test Case '-[M.C testA]' started (Iteration 2 of 3).
/a/C.swift:9: error: -[M.C testA] : XCTAssertTrue failed
C.swift:4: Fatal error: nil
Test Case '-[M.C testA]' failed (1 seconds).
x Test pays() recorded an issue at C.swift:9:3: Expectation failed
x Test pays() failed after 0.1 seconds with 1 issue.
* Where:
Build file '/a/build.gradle' line: 3
* What went wrong:
A problem.
Testing failed:
\tIt crashed.
"""
JUNIT = b"""<?xml version="1.0" encoding="UTF-8"?><testsuite><testcase classname="a.B" name="c">
<failure message="B.kt:3: no">at a.B.c(B.kt:3)</failure></testcase>
<testcase name="d"><skipped/></testcase></testsuite>"""


def sendable(value):
    msgspec.json.encode(value)


def test_crash_reports(fuzz):
    def read(data):
        crash = parse_report(report_text(data))
        sendable([crash.headline, crash.header, crash.body])
        _summary(crash, "Shop").model_dump_json()

    fuzz(read, IPS.encode(), CRASH.encode(), CRASH.encode("utf-16"))


def test_simulators(fuzz):
    listed = {"devices": {RUNTIME: [{"udid": UDID, "name": "iPhone", "state": "Booted"}]}}
    text = f"== Devices ==\n-- iOS 17.0 --\n    iPhone ({UDID}) (Booted) (unavailable, gone)\n"
    fuzz(
        lambda output: sendable(list(map(simulator_info, simctl.parse_simulators(output)))),
        json.dumps(listed),
        text,
        refusals=ValueError,
    )


def test_apps_and_jobs(fuzz):
    def read(text):
        sendable([simctl.parse_apps(text), simctl.running_apps(text), simctl.error_text(text)])

    apps = '{ "a.b" = { CFBundleName = "Caf\\U00e9 \\Ud83d"; Groups = { "c.d" = (1, 2); }; }; }'
    fuzz(read, apps, "12\t0\tUIKitApplication:a.b[1f]\n")


def test_devicectl(fuzz):
    def read(text):
        with suppress(json.JSONDecodeError):
            document = json.loads(text, parse_int=float)
            [phone_info(phone) for phone in devicectl.parse_phones(document)]
            devicectl.error_text(document)

    phone = {"identifier": UDID, "hardwareProperties": {"udid": "0-1", "platform": "iOS"}}
    cause = {"userInfo": {"NSLocalizedDescription": {"string": "No."}}}
    error = {"userInfo": {"NSUnderlyingError": {"error": cause}}}
    fuzz(read, json.dumps({"result": {"devices": [phone]}, "error": error}))


def test_certificates_and_pictures(fuzz):
    body = base64.b64encode(b"\x06\x03\x55\x04\x0b\x0c\x0aTEAM000001").decode()
    fuzz(devicectl.signing_teams, f"-----BEGIN CERTIFICATE-----\n{body}\n-----END CERTIFICATE-----")
    scene = ("-f", "lavfi", "-i", "testsrc=size=16x16", "-frames:v", "1", "-f", "image2pipe")
    pictures = (ffmpeg(*scene, "-c:v", codec, "-") for codec in ("png", "mjpeg"))
    fuzz(from_base64, *(base64.b64encode(picture).decode() for picture in pictures))


def test_build_output(fuzz):
    def read(data):
        log = BuildLog()
        log.feed(data)
        log.end()
        sendable([log.errors, list(map(redacted, log.ends)), log.tests.tally.failures])
        diagnosis(data.decode(errors="replace"))

    fuzz(read, BUILD)


def test_junit_reports(fuzz):
    fuzz(lambda data: add_junit(Tally(), io.BytesIO(data)), JUNIT, refusals=ValueError)


def test_xcodes_json(fuzz):
    said = {"nodeType": "Failure Message", "name": "A.swift:3: no"}
    run = {"nodeType": "Arguments", "name": "1", "result": "Failed", "children": [said]}
    nodes = {"testNodes": [{"nodeType": "Test Case", "name": "a()", "children": [run]}]}
    settings = [{"buildSettings": {"TARGET_BUILD_DIR": "/a", "FULL_PRODUCT_NAME": "A.app"}}]
    for parse, seed in (
        (parse_xcresult, nodes),
        (xcodebuild_json.parse_schemes, {"project": {"schemes": ["A"]}}),
        (xcodebuild_json.parse_products, settings),
    ):
        fuzz(parse, json.dumps(seed, indent=2), refusals=ValueError)


def test_maestros_output(fuzz):
    def read(text):
        sendable([maestro_text.parse_steps(text), maestro_text.complaint(text)])

    fuzz(read, "Run a.yaml...\n\x1b[1mTap on A... COMPLETED\nRun a.yaml... FAILED\n║ ✅ Back\nNo.")


def test_videos(fuzz, tmp_path):
    ffmpeg("-f", "lavfi", "-i", "color=size=16x16:duration=0.2", "-bf", "0", tmp_path / "a.mp4")
    video = (tmp_path / "a.mp4").read_bytes()
    frames, index = video[: (at := video.rindex(b"moov") - 4)], video[at:]

    def read(damaged):
        damaged = frames + damaged.ljust(len(index), b"\0")
        for parts in ([damaged, video], [video, damaged]):
            joined = mp4_join.join(parts)
            assert joined is None or len(joined.frames) == 2
        assert mp4.duration_ms(damaged) >= 0

    fuzz(read, index, refusals=mp4.BrokenVideoError)
