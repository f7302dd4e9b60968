import io
import json

import pytest

from podium_actors.formats.build_log import BuildLog, Problem
from podium_actors.formats.test_results import Failure, Tally, add_junit, parse_xcresult
from tests import needs


def read(data, chunk=997):
    log = BuildLog()
    data = data.encode() if isinstance(data, str) else data
    for start in range(0, len(data), chunk):
        log.feed(data[start : start + chunk])
    log.end()
    return log


def counts(tally):
    return tally.counts["passed"], tally.counts["failed"], tally.counts["skipped"]


def junit(data):
    tally = Tally()
    add_junit(tally, io.BytesIO(data))
    return tally


LOGS = {
    "MixedTestLog_6_0_macOS.txt": (
        4,
        0,
        ["CaptureGroupTests/testForceFailure", "testFailTrueIsFalse"],
    ),
    "ParallelTestLog.txt": (19, 1, ["BuildFlagTests/test_failIntentionally"]),
    "TestLog.txt": (81, 1, ["XcbeautifyLibTests/testAggregateTarget"]),
    "build_failure.txt": (0, 0, []),
    "early_testing_failure.txt": (0, 0, []),
    "non_parallel_testing_failure.txt": (17, 0, ["TestingTestTests/testFailure"]),
    "parallel_testing_failure.txt": (17, 0, ["TestingTestTests/testFailure"]),
    "xcode26_test_execute_failure.txt": (
        0,
        0,
        ["ExampleTestTests/testExample", "ExampleTestUITests/testExample"],
    ),
    "xcode26_testing_failure.txt": (
        0,
        0,
        ["ExampleTestTests/testExample", "ExampleTestUITests/testExample"],
    ),
}
REPORTS = {
    "android-marathon-flaky.xml": (1, 0, 0),
    "maestro-failure.xml": (0, 1, 0),
    "surefire.xml": (0, 2, 0),
    "xcresult-retries.xml": (165, 20, 7),
    "xcresultparser-junit.xml": (6, 1, 0),
    "xcresultparser-junit_session_level_failure.xml": (2, 1, 0),
}


def sample(name):
    folder = "junit" if name.endswith(".xml") else "xcodebuild"
    return needs.shared(f"samples/{folder}/{name}").read_bytes()


@pytest.mark.parametrize("path", needs.samples("xcodebuild"))
@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_real_xcode_output_gives_its_counts_and_failures(path, ending):
    data = path.read_bytes().replace(b"\n", ending)
    if path.suffix == ".json":
        tally = parse_xcresult(data)
        assert counts(tally) == REPORTS["xcresult-retries.xml"]  # fastlane's count of the same run
        assert tally.failures[0] == Failure(
            "FastlaneTrainerTests/SkipTests/ResourceTests/testWithDatabaseCleanup",
            'Caught error: TestError(message: "Database not available")',
            "FastlaneTrainerExampleTests.swift",
            307,
        )
        return
    passed, skipped, failed = LOGS[path.name]
    tally = read(data).tests.tally
    assert counts(tally) == (passed, len(failed), skipped)
    assert [failure.name for failure in tally.failures] == failed


@pytest.mark.parametrize("path", needs.samples("junit"))
def test_real_junit_reports_give_their_counts(path):
    tally = junit(path.read_bytes())
    assert counts(tally) == REPORTS[path.name]
    assert len(tally.failures) == tally.counts["failed"]
    assert all(failure.message for failure in tally.failures)


def test_real_failures_say_where_and_why():
    xctest, swift = read(sample("MixedTestLog_6_0_macOS.txt")).tests.tally.failures
    assert (xctest.line, xctest.message) == (34, "XCTAssertTrue failed - True is never false.")
    assert swift == Failure(
        "testFailTrueIsFalse", "Expectation failed: true == false", "Test.swift", 17
    )
    (crash,) = read(sample("non_parallel_testing_failure.txt")).tests.tally.failures
    assert "found nil" in crash.message
    assert read(sample("build_failure.txt")).errors == [
        Problem("cannot find 'nonExistentVariable' in scope", "Demo/DemoApp.swift", 17, 9)
    ]
    assert "Early unexpected exit" in read(sample("early_testing_failure.txt")).errors[0].message
    first, second = junit(sample("surefire.xml")).failures
    assert (first.file, first.line) == ("CalcUtilsTest.kt", 27)
    assert second.message == "Expected: <100.10> but: was <100.11>"
    (converted,) = junit(sample("xcresultparser-junit.xml")).failures
    assert (converted.file, converted.line) == ("XcresultparserTests.swift", 109)


@pytest.mark.parametrize(
    ("line", "problem"),
    [
        (
            "/a b/V.swift:3:7: error: no such module 'X'",
            ("no such module 'X'", "/a b/V.swift", 3, 7),
        ),
        ("/a/x.m:3:7: fatal error: 'Y.h' file not found", ("'Y.h' file not found", "/a/x.m", 3, 7)),
        ("C:\\a\\M.java:12: error: ';' expected", ("';' expected", "C:\\a\\M.java", 12)),
        (
            "e: file:///a%20b/设.kt:4:9 Unresolved reference: x",
            ("Unresolved reference: x", "/a b/设.kt", 4, 9),
        ),
        ("e: file:///C:/a/M.kt:4:9 Oops", ("Oops", "C:/a/M.kt", 4, 9)),
        ("e: /a/M.kt: (4, 9): Type mismatch", ("Type mismatch", "/a/M.kt", 4, 9)),
        (
            "ERROR: /a/m.xml:9: AAPT: error: resource x not found.",
            ("resource x not found.", "/a/m.xml", 9),
        ),
        ("lib/main.dart:8:3: Error: Expected ';'", ("Expected ';'", "lib/main.dart", 8, 3)),
        ("/a/A.xcodeproj: error: No profiles found", ("No profiles found", "/a/A.xcodeproj")),
        ("xcodebuild: error: No such scheme.", ("No such scheme.",)),
        ("ld: library 'Pods' not found", ("ld: library 'Pods' not found",)),
    ],
)
def test_a_compilers_error_is_found_once(line, problem):
    noise = "    clang -Werror=x -c error.m\n/a/W.swift:1:1: warning: error: unused\n"
    log = read(f"{noise}{line}\n  {line}")
    assert (log.errors, log.warnings) == ([Problem(*problem)], 1)


def test_gradles_verdict_stands_in_where_no_compiler_spoke():
    log = read(
        "* Where:\nBuild file '/a/build.gradle' line: 3\n\n* What went wrong:\nA problem.\n"
        "> No method x()\n\n* Try:\n> Run with --info\n"
    )
    assert log.errors == [Problem("A problem. > No method x()", "/a/build.gradle", 3)]


def test_a_retry_replaces_the_run_before_it():
    case = "Test Case '-[M.C testA]'"
    tally = read(
        f"{case} started (Iteration 1 of 3).\n{case} failed (1 seconds).\n"
        f"{case} started (Iteration 2 of 3).\n{case} passed (1 seconds).\n"
    ).tests.tally
    assert (counts(tally), tally.failures) == ((1, 0, 0), [])


def test_a_long_log_keeps_its_ends_and_a_line_without_end_is_cut():
    log = read("".join(f"line {n}\n" for n in range(1000)) + "x" * 1_000_000, 65536)
    assert log.ends[99:102] == ["line 99", "(801 lines dropped)", "line 901"]
    assert len(log.ends[-1]) == 2000


@pytest.mark.parametrize("data", [b"", b"<testsuite><testcase name='a'/>", b"\xff\xfe"])
def test_a_report_that_was_cut_short_is_refused(data):
    with pytest.raises(ValueError, match=r"line|element"):
        junit(data)


def test_swift_testings_rarer_lines():
    tally = read(
        '✘ Test "Pays" recorded an issue with 1 argument at → "at noon" at Cart Tests.swift:9:3: '
        'Expectation failed: "card" failed\n'
        '✘ Test "Pays" with 2 test cases failed after 0.1 seconds with 1 issue.\n'
        '➜ Test later() was cancelled after 0.1 seconds: "No network"\n'
        '➜ Test "Syncs" skipped: "The step "login" failed"\n'
        "━ Test known() passed after 0.1 seconds with 1 known issue.\n"
        "✘ Test run with 4 tests in 1 suite failed after 0.2 seconds with 1 issue.\n"
    ).tests.tally
    assert counts(tally) == (1, 1, 2)
    assert tally.failures == [
        Failure("Pays", 'Expectation failed: "card" failed', "Cart Tests.swift", 9)
    ]


def test_a_newer_result_bundle_gives_a_failures_place_apart_from_its_text():
    place = {"filePath": "/a/CartTests.swift", "lineNumber": 9}
    said = {"nodeType": "Failure Message", "name": "3 is not 4", "sourceLocation": place}
    case = {"nodeType": "Test Case", "name": "adds()", "result": "Failed", "children": [said]}
    assert parse_xcresult(json.dumps({"testNodes": [case]})).failures == [
        Failure("adds", "3 is not 4", "/a/CartTests.swift", 9)
    ]
