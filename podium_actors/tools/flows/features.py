"""Running a feature spec, for `run_flow`. It is loaded on first use."""

import asyncio
from contextlib import AsyncExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from podium_actors.automation.batch import failure_keys
from podium_actors.automation.capture import sessions
from podium_actors.automation.capture.asserting import judge_live
from podium_actors.automation.capture.checks import USUAL_WINDOW_MS, Anchor, Check
from podium_actors.automation.capture.compiling import Wish, check_output
from podium_actors.automation.capture.feature import Feature
from podium_actors.automation.capture.feature_text import data_of
from podium_actors.automation.capture.scribe import wall_ms
from podium_actors.automation.capture.session import Session
from podium_actors.automation.confinement import confine, confine_path
from podium_actors.automation.flow.model import Block
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.network.replay import replaying
from podium_actors.automation.runs.junit import junit_keys, report_pending
from podium_actors.automation.runs.playing import Player
from podium_actors.automation.runs.trace import Trace, Track, masked_error, tracing
from podium_actors.automation.saved.compiler import Program
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.capture.records import Interaction
from podium_actors.formats.json_file import shaped
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.capture.capturing import compiled_result, failure_among
from podium_actors.tools.context import Context
from podium_actors.tools.flows.forms import FlowsRun, RunFlow
from podium_actors.tools.flows.loading import compiled, compiler_for
from podium_actors.tools.flows.results import FlowFailedError

_TEARDOWN_S = 10.0  # at least, when the run's own time is spent
_EARLY_S = 0.05  # a timer may fire just before its time
_TIME_LIMITS = {"setup": "the spec's setupTimeoutMs", "actions": "the spec's actionTimeoutMs"}
_COMPILED_KEYS = ("yamlPath", "stubsDir", "timelinePath", "segmentFingerprint", "needsEnv")


class FeatureRun(FlowsRun):
    name: str
    session_id: str | None = None
    phases: dict[str, Any] | None = None


async def run_feature(text: str, path: Path | None, args: RunFlow, ctx: Context) -> FeatureRun:
    async with report_pending("run_flow", None if args.dry_run else args.junit):
        result, error = await _run(text, path, args, ctx)
    if error:
        raise FlowFailedError(error, result.as_json())
    return result


async def _run(
    text: str, path: Path | None, args: RunFlow, ctx: Context
) -> tuple[FeatureRun, PodiumError | None]:
    spec = await _read(text, path, ctx)
    compiler = await compiler_for(
        ctx, args.project, args.env, flows_dir=spec.flows_dir, bundle_id=spec.app_bundle_id
    )
    written = {
        "setup": [call.as_step() for call in spec.setup],
        "actions": [step for action in spec.actions for step in action.as_steps()],
        "teardown": [call.as_step() for call in spec.teardown],
    }
    programs = await compiled(
        compiler, lambda: {n: compiler.of_steps(n, s, source=n) for n, s in written.items() if s}
    )
    if args.dry_run:
        return FeatureRun(name=spec.name, native=True), None
    if not (udid := args.udid or compiler.project.config.udid):
        raise invalid("udid is required.", "Pass it, or set the project's device.")
    began = now()
    async with tracing(ctx.host, "run_flow", compiler.mask) as trace, ctx.operate(udid) as operator:
        run = _Run(spec, programs, operator, trace, ctx)
        async with AsyncExitStack() as stack:
            if args.stubs_dir:
                stubs = replaying(
                    operator, ctx.services, user_path(args.stubs_dir), args.stub_server_port
                )
                replay = await stack.enter_async_context(stubs)
                run.programs = {name: replay.told(each) for name, each in programs.items()}
            await run.all_phases()
        run.phases |= {"replay": replay.report()} if args.stubs_dir else {}
    result = FeatureRun(
        name=spec.name,
        ok=not run.error,
        passed=not run.error,
        session_id=run.session_id,
        phases=compiler.variables(run.phases),
        duration_ms=round((now() - began) * 1000),
        trace=trace.path,
        warnings=["A feature spec is not profiled."] if args.profile else None,
        **await junit_keys(trace, args.junit),
    )
    return result, run.error and masked_error(run.error, trace.mask)


async def _read(text: str, path: Path | None, ctx: Context) -> Feature:
    """Its paths count from its own folder."""
    name = str(path or "yaml")
    spec = await offload(lambda: shaped(Feature, data_of(text, name), name), owner="flows")
    paths = {
        key: str(user_path(str(path.parent / given) if path and given[0] != "~" else given))
        for key in ("flows_dir", "har_path", "output_path")
        if (given := getattr(spec, key))
    }
    spec = spec.model_copy(update=paths)
    await confine(spec, ctx.host.settings)
    if spec.flows_dir:
        await confine_path(spec.flows_dir, ctx.host.settings)
    if output := spec.output_path:
        await offload(lambda: check_output(Path(output)))
    return spec


@dataclass
class _Mark:
    """As the condition of an action, it notes when that began. An action may have many steps."""

    done: list[Interaction]
    at: float = 0
    earlier: int = 0  # how many interactions there had been by then

    def time_limit_s(self, default_s: float) -> float:
        return default_s

    async def holds(self, operator: Operator, stage: Stage) -> bool:  # noqa: ARG002 - a `Condition`
        self.at, self.earlier = wall_ms(), len(self.done)
        return True


def _marked(program: Program, spec: Feature, marks: list[_Mark]) -> Program:
    root, steps = program.flow.root, iter(program.flow.root.body)
    body = [
        Block(action="action", title="", body=[next(steps) for _ in action.as_steps()], when=mark)
        for action, mark in zip(spec.actions, marks, strict=True)
    ]
    return replace(program, flow=replace(program.flow, root=replace(root, body=body)))


def _anchored(check: Check, marks: list[_Mark]) -> Check:
    """An index counts the spec's actions, among them waits, which a session does not record."""
    if not (check.after_action and check.after_action.kind == "index"):
        return check
    mark, *later = marks[int(check.after_action.value) :]
    during = mark.done[mark.earlier : later[0].earlier if later else None]
    own = [did for did in during if did.source == "dispatched" and did.action != "flow"]
    lasted = own[-1].at + own[-1].lasted - own[0].at if own else 0
    within = round(lasted) + (USUAL_WINDOW_MS if check.within_ms is None else check.within_ms)
    anchor = Anchor(kind="timestamp", value=own[0].at if own else mark.at)
    return check.model_copy(update={"after_action": anchor, "within_ms": within})


@dataclass
class _Run:
    spec: Feature
    programs: dict[str, Program]
    operator: Operator
    trace: Trace
    ctx: Context
    phases: dict[str, Any] = field(default_factory=dict)
    error: PodiumError | None = None  # the first
    session_id: str | None = None

    async def all_phases(self) -> None:
        await self._play("setup", self.ctx.deadline, self.spec.setup_timeout_ms)
        if not self.error:
            try:
                await self._record()
            except PodiumError as error:
                with self.trace.track("session", self.operator.device) as track:
                    self._fail("session", error, track)
        await self._play("teardown", max(self.ctx.deadline, Deadline.after(_TEARDOWN_S)))

    def _fail(self, phase: str, error: PodiumError, track: Track) -> None:
        told = masked_error(error, self.trace.mask)
        self.phases[phase] = {**self.phases.get(phase, {}), "passed": False, "error": told.message}
        if not track.failure:
            track.fail({"step": phase, **failure_keys(told)})
        message = f"Failed in {phase}: {error.message}"
        self.error = self.error or PodiumError(
            error.code, message, error.remediation, candidates=error.candidates
        )

    async def _play(self, phase: str, deadline: Deadline, limit_ms: int | None = None) -> None:
        if not (program := self.programs.get(phase)):
            return
        until = min(deadline, Deadline.after(limit_ms / 1000)) if limit_ms else deadline
        player = Player(self.ctx.services, self.ctx.pace(stop_on_error=True), until)
        with self.trace.track(phase, self.operator.device) as track:
            result = await player.play(self.operator, program, track)
            self.phases[phase] = {
                "passed": True,
                "ran": len(result.steps),
                "durationMs": result.duration_ms,
            }
            if (step := result.failure) and (error := step.error):
                if error.code is Code.TIMEOUT and until < deadline and until.remaining < _EARLY_S:
                    message = f"It took over {limit_ms} ms."
                    error = PodiumError(Code.TIMEOUT, message, f"Raise {_TIME_LIMITS[phase]}.")
                self.phases[phase] |= {"failedAt": step.where} if step.where else {}
                self._fail(phase, error, track)

    async def _record(self) -> None:
        spec, services, deadline = self.spec, self.ctx.services, self.ctx.deadline
        session = await sessions.start(self.operator, services, spec.app_bundle_id, spec)
        self.session_id = session.opening.id
        try:
            notes = session.feed.notes if session.feed else []
            self.phases["session"] = {"passed": True, "traffic": spec.traffic, "notes": notes}
            ids = [
                await services.network.add_mock(self.operator, m, self.session_id)
                for m in spec.mocks
            ]
            self.phases |= {"mocks": {"passed": True, "installed": ids[:20]}} if ids else {}
            marks = [_Mark(session.recording.interactions) for _ in spec.actions]
            self.programs["actions"] = _marked(self.programs["actions"], spec, marks)
            await self._play("actions", deadline, spec.action_timeout_ms)
            if self.error:
                return
            await asyncio.sleep(min(spec.settle_ms / 1000, deadline.remaining))
            await self._assert([_anchored(check, marks) for check in spec.assertions], session)
            usual = sessions.usual_output(services.host.settings, self.session_id)
            wish = Wish(Path(spec.output_path or usual))
            done = await sessions.finish(services, self.session_id, wish, self._tidier)
            keys = compiled_result(done[0], done[1], wish, done[2]).as_json()
            self.phases["compile"] = {
                "passed": True,
                **{k: keys[k] for k in _COMPILED_KEYS if k in keys},
            }
            self.phases["compile"] |= {"warnings": done[2]} if done[2] else {}
        finally:
            await services.captures.end(
                session, self._tidier, aborted="The feature did not finish."
            )

    @property
    def _tidier(self) -> Operator:
        return self.operator.until(max(self.ctx.deadline, Deadline.after(_TEARDOWN_S)))

    async def _assert(self, checks: list[Check], session: Session) -> None:
        if not checks:
            return
        results = (await judge_live(checks, session, self.ctx.deadline)).results
        self.phases["assertions"] = {"passed": True, "results": results}
        with self.trace.track("assertions", self.operator.device) as track:
            if error := failure_among(results):
                self._fail("assertions", error, track)
