"""`podium-actors selftest`: does this device work, and a report that is safe to publish."""

import platform
import sys
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Literal

import msgspec

from podium_actors.app import running
from podium_actors.errors import Code, PodiumError
from podium_actors.frontends.selftest_checks import Contract, Counts, NotApplicableError
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.tools.context import Services
from podium_actors.tools.dispatch import Call, dispatch
from podium_actors.version import __version__

REPORT_VERSION = 1
_ROW = "{:<19}{:<9}{:>9}  {:<14}{}"
_DEVICE_IS_GONE = (Code.DEVICE_NOT_FOUND, Code.DEVICE_UNAVAILABLE)


class Outcome(msgspec.Struct, frozen=True, omit_defaults=True):
    """It has no place for a message, which may quote the screen or name the device."""

    name: str
    result: Literal["passed", "failed", "skipped"]
    ms: int
    code: Code | None = None
    backends: list[str] = []
    counts: Counts = {}


class Report(msgspec.Struct, kw_only=True, rename="camel"):
    report_version: int = REPORT_VERSION
    version: str = __version__
    python: str = msgspec.field(default_factory=platform.python_version)
    host: str = sys.platform
    platform: str | None = None
    toolchain: dict[str, bool] = {}
    passed: bool = False
    checks: list[Outcome] = []


async def run_selftest(settings: Settings, udid: str, report: Path | None) -> int:
    """0 if no check failed, else 1."""
    _say(f"podium-actors {__version__}: opening Settings on {udid}. No setting is changed.\n")
    _say(_ROW.format("Check", "Result", "Time", "Backend", ""))
    with tempfile.TemporaryDirectory(prefix="podium-selftest-") as scratch:
        async with running(settings) as services:
            findings = await _examine(services, udid, Path(scratch))
    results = [outcome.result for outcome in findings.checks]
    findings.passed = "failed" not in results
    _say("\n" + ", ".join(f"{results.count(r)} {r}" for r in ("passed", "failed", "skipped")) + ".")
    if report:
        data = msgspec.json.format(msgspec.json.encode(findings)) + b"\n"
        await offload(lambda: write_atomically(report, data))
        _say(f"{report} holds no personal data. The table above may: attach the file instead.")
    return 0 if findings.passed else 1


async def _examine(services: Services, udid: str, scratch: Path) -> Report:
    health = await dispatch(Call("podium_health", {}), services)
    report = Report(toolchain=health.payload.get("toolchain", {}))
    contract = Contract(services, udid, scratch)

    async def find_device() -> Counts:
        deadline = Deadline.after(services.host.settings.timeout_ms / 1000)
        report.platform = (await services.directory.get(udid, deadline)).info.platform
        return {}

    for check in (find_device, *contract.checks):
        report.checks.append(outcome := await _run(check, contract))
        if report.platform is None or outcome.code in _DEVICE_IS_GONE:
            break
    return report


async def _run(check: Callable[[], Awaitable[Counts]], contract: Contract) -> Outcome:
    began, code, counts = now(), None, {}
    result: Literal["passed", "failed", "skipped"] = "passed"
    contract.backends.clear()
    try:
        counts = await check()
        remark = ", ".join(f"{name} {value}" for name, value in counts.items())
    except NotApplicableError as reason:
        result, remark = "skipped", str(reason)
    except PodiumError as error:
        # What a kind of device cannot do is no fault of this one.
        result = "skipped" if error.code is Code.UNSUPPORTED else "failed"
        code, remark = error.code, f"{error.code}: {error.message} {error.remediation}"
    ms, backends = round((now() - began) * 1000), sorted(contract.backends)
    _say(_ROW.format(check.__name__, result, f"{ms} ms", "+".join(backends) + " ", remark))
    return Outcome(check.__name__, result, ms, code, backends, counts)


def _say(line: str) -> None:
    """A message may quote a screen in a script that the console's code page lacks."""
    encoding = sys.stdout.encoding or "utf-8"
    print(line.rstrip().encode(encoding, "replace").decode(encoding), flush=True)  # noqa: T201 - this command's output
