"""Build output, test results, crash reports and Maestro's output."""

import io
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from growth import Job
from podium_actors.automation.builds.output import Transcript
from podium_actors.formats.apple.crash import parse_report
from podium_actors.formats.apple.simctl import parse_apps
from podium_actors.formats.junit_report import Case, render_junit
from podium_actors.formats.maestro_text import parse_steps
from podium_actors.formats.test_results import Tally, add_junit

Work = Callable[[], object]


def _build_output(count: int) -> Work:
    step = "CompileC /a/{0}.o /a/{0}.m normal arm64\n/a/{0}.m:3:1: warning: unused\n"
    output = "".join(map(step.format, range(count // 2)))

    def work() -> None:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "raw").write_text(output)
            transcript = Transcript(Path(folder, "raw"), Path(folder, "log"))
            while transcript.read_on():
                pass

    return work


def _cases(count: int) -> list[Case]:
    return [
        Case(suite=f"S{n // 5}", name=f"t{n}", seconds=1, verdict="passed") for n in range(count)
    ]


def _junit_read(count: int) -> Work:
    report = render_junit("all", "", _cases(count))
    return lambda: add_junit(Tally(), io.BytesIO(report))


def _junit_written(count: int) -> Work:
    cases = _cases(count)
    return lambda: render_junit("all", "", cases)


def _crash_report(count: int) -> Work:
    frames = [{"imageIndex": n, "symbol": f"call{n}"} for n in range(count)]
    images = [{"name": f"Library{n}"} for n in range(count)]
    body = {"faultingThread": 0, "threads": [{"frames": frames}], "usedImages": images}
    text = "{}\n" + json.dumps(body)
    return lambda: parse_report(text)


def _apps(count: int) -> Work:
    app = '"a.b{0}" = {{ CFBundleName = "App {0}"; GroupContainers = {{ "g.{0}" = x; }}; }};'
    text = "{" + "".join(map(app.format, range(count))) + "}"
    return lambda: parse_apps(text)


def _maestro_steps(count: int) -> Work:
    text = "".join(f"Tap on {n}... COMPLETED\n" for n in range(count))
    return lambda: parse_steps(text)


JOBS = [
    Job("lines of build output", 1000, _build_output),
    Job("unit tests' results read", 300, _junit_read),
    Job("JUnit cases written", 300, _junit_written),
    Job("frames of a crash report", 500, _crash_report),
    Job("apps of a simulator listed", 100, _apps),
    Job("steps in Maestro's output", 200, _maestro_steps),
]
