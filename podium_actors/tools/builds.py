"""From source to an app on the devices, or to its unit tests' results."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

import msgspec
from pydantic import Field, model_validator

from podium_actors.automation import app_control
from podium_actors.automation.batch import failure_keys
from podium_actors.automation.builds.output import redacted
from podium_actors.automation.builds.plan import Builder, Product, Wish
from podium_actors.automation.builds.run import Finished, alone_in, builder_for, run_to_end
from podium_actors.automation.setup_steps import Installing, install
from podium_actors.automation.trail import trail_of
from podium_actors.devices.controls import LaunchOptions
from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.build_log import BuildLog
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Backgroundable, Done, Effect, Toolset

T = TypeVar("T")

BUILD_LIMIT_S, TEST_LIMIT_S, INSTALL_LIMIT_S = 900, 1800, 300
MAX_DEVICES = 128
_LIST_BYTES = 3500
tools = Toolset("build")


class Build(Wish, Backgroundable):
    udids: list[str] = Field([], max_length=MAX_DEVICES, description="Install on these")
    launch: bool = False
    bundle_id: str | None = None
    timeout_ms: int | None = Field(None, ge=100, le=7_200_000)

    @model_validator(mode="after")
    def _launches_somewhere(self) -> Self:
        if self.launch and (self.action == "test" or not self.udids):
            raise ValueError("launch goes with action build and udids")
        return self

    def time_limit_s(self, default_s: float) -> float:  # noqa: ARG002 - it has its own
        usual = TEST_LIMIT_S if self.action == "test" else BUILD_LIMIT_S
        return self.timeout_ms / 1000 if self.timeout_ms else usual

    def overtime_s(self, default_s: float) -> float:
        return INSTALL_LIMIT_S + default_s


class Built(Done):
    passed: bool
    duration_ms: int = 0
    app_path: str | None = None
    bundle_id: str | None = None
    devices: list[dict[str, Any]] | None = None
    total_tests: int | None = None
    passed_tests: int | None = None
    failed_tests: int | None = None
    skipped_tests: int | None = None
    failures: list[dict[str, Any]] | None = None
    errors: list[dict[str, Any]] | None = None
    error_count: int | None = None
    warning_count: int | None = None
    output: str | None = None
    log_path: str
    report_path: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.ACTS)
async def app_build(args: Build, ctx: Context) -> Built:
    """Builds an Xcode or Gradle project, or runs its unit tests. Slow: use background.

    Errors come as file, line and message.
    """
    began = now()
    # Before the build, so that a mistyped id does not cost its minutes.
    devices = [await _described(udid, args, ctx) for udid in args.udids]
    builder = await offload(lambda: builder_for(args, devices, ctx.host))
    with alone_in(builder.folder, ctx.host):
        argv = await builder.command(devices)
        done = await run_to_end(argv, builder.folder, ctx.host, ctx.deadline, ctx.progress)
        result = Built(
            passed=done.status == 0,
            warning_count=done.log.warnings or None,
            log_path=str(done.log_path),
        )
        if args.action == "test":
            await _add_tests(result, builder, done)
        elif result.passed:
            udids = list(dict.fromkeys(info.udid for info in devices))
            await _add_product(result, builder, udids, args, ctx)
    if done.status and not result.failures:
        await offload(lambda: _add_errors(result, done.log))
    delivered = all(device["ok"] for device in result.devices or ())
    await _fit(result, ctx)
    result.ok = result.passed and delivered
    result.status = "ok" if result.ok else "failed"
    result.duration_ms = round((now() - began) * 1000)
    return result


async def _described(udid: str, args: Build, ctx: Context) -> DeviceInfo:
    if not (lab := ctx.services.lab) or not lab.owns(udid):
        return (await ctx.observe(udid)).device.info
    if args.action == "test":
        message = f"Tests run where the project is, and {udid} is on a lab's host."
        remedy = "Give one of this machine's devices, or build and install, then use run_flow."
        raise PodiumError(Code.UNSUPPORTED, message, remedy)
    return await lab.describe(udid, ctx.deadline)


def _add_errors(result: Built, log: BuildLog) -> None:
    """Scripts print their environment and repositories' URLs. A compiler only quotes code."""
    result.errors = msgspec.to_builtins(log.errors)
    result.error_count = len(log.errors)
    for error in result.errors or ():
        if "line" not in error:
            error["message"] = redacted(error["message"])
    if not result.errors:
        output = "\n".join(map(redacted, log.ends))
        result.output = output.encode()[-_LIST_BYTES:].decode(errors="ignore")


async def _add_tests(result: Built, builder: Builder, done: Finished) -> None:
    tally, caveat = await builder.tests(done.log)
    result.next = [caveat] if caveat else None
    result.total_tests = tally.total
    result.passed_tests = tally.counts["passed"]
    result.failed_tests = tally.counts["failed"]
    result.skipped_tests = tally.counts["skipped"]
    result.failures = msgspec.to_builtins(tally.failures)
    if result.passed and not (result.passed_tests or result.failed_tests):
        result.next = ["No test ran, which is no pass. Check the filter, and the module or scheme."]
    result.passed = result.passed and result.passed_tests > 0 and not result.failed_tests


async def _add_product(
    result: Built, builder: Builder, udids: Sequence[str], args: Build, ctx: Context
) -> None:
    try:
        if not (product := await builder.product()):
            raise PodiumError(  # noqa: TRY301
                Code.NOT_FOUND,
                f"The build passed, but made no app to install. See {result.log_path}.",
                "Name the app's module and variant, or its scheme and configuration.",
            )
    except PodiumError as error:
        if udids:
            raise
        result.next = [f"{error.message} {error.remediation}"]
        return
    result.app_path, result.bundle_id = str(product.path), product.bundle_id or args.bundle_id
    product = Product(product.path, result.bundle_id)
    deliveries = (_deliver(udid, product, ctx, launch=args.launch) for udid in udids)
    result.devices = await asyncio.gather(*deliveries) or None


async def _deliver(udid: str, product: Product, ctx: Context, *, launch: bool) -> dict[str, Any]:
    row: dict[str, Any] = {"udid": udid, "ok": True, "installed": False}
    deadline = Deadline.after(INSTALL_LIMIT_S)
    try:
        if (lab := ctx.services.lab) and lab.owns(udid):
            patient = replace(ctx, deadline=deadline)
            told = await lab.call("app_install", {"udid": udid, "path": str(product.path)}, patient)
            row["installed"] = True
            if launch:
                app = _known(told.as_json().get("bundleId") or product.bundle_id)
                await lab.call(
                    "app_launch", {"udid": udid, "bundleId": app, "restart": True}, patient
                )
                row["launched"] = True
            return row
        device = await ctx.services.directory.get(udid, deadline)
        async with device.operate(ctx.call_name, deadline) as operator:
            done = await install(operator, Installing(path=str(product.path)), ctx.host)
            row["installed"] = True
            ctx.progress(f"installed on {udid}")
            if launch:
                bundle_id = _known(done.bundle_id or product.bundle_id)
                # Afresh: a process that outlived the install would go on running the old code.
                work = app_control.launch(operator, bundle_id, ctx.host, LaunchOptions())
                await trail_of(operator).launching(bundle_id, work, afresh=True)
                row["launched"] = True
    except PodiumError as error:
        row |= {"ok": False, **failure_keys(error)}
    return row


def _known(bundle_id: str | None) -> str:
    if not bundle_id:
        raise PodiumError(Code.NOT_FOUND, "The build does not tell the app's id.", "Give bundleId.")
    return bundle_id


async def _fit(result: Built, ctx: Context) -> None:
    """What does not fit in an answer goes to a file."""
    whole = {"failures": result.failures, "errors": result.errors, "devices": result.devices}
    result.failures = result.failures and _first(result.failures)
    result.errors = result.errors and _first(result.errors)
    if result.devices and _first(result.devices) != result.devices:
        result.devices = _first(sorted(result.devices, key=lambda device: device["ok"]))
    if any(rows != getattr(result, name) for name, rows in whole.items()):
        path = ctx.host.artifacts.new_path("build", ".json")
        await offload(lambda: write_atomically(path, msgspec.json.encode({"version": 1, **whole})))
        result.report_path = str(path)
        result.next = [*(result.next or ()), "Only the first are listed. reportPath has them all."]


def _first(rows: list[T]) -> list[T]:
    size = 0
    for count, row in enumerate(rows):
        size += len(msgspec.json.encode(row))
        if count and size > 2 * _LIST_BYTES:
            return rows[:count]
    return rows
