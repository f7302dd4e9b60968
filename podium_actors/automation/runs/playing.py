"""Running a flow on a track of a trace, with its variables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.batch import Pace, failure_keys
from podium_actors.automation.flow.model import Flow, FlowResult, StepResult, Watcher
from podium_actors.automation.flow.run import Setting, run
from podium_actors.automation.looking.snapshots import snapshot_of
from podium_actors.automation.network.tracing import note_request
from podium_actors.automation.runs.evidence import keep_evidence, screenshot_of
from podium_actors.automation.runs.trace import Track, masked_error
from podium_actors.automation.saved.compiler import Program
from podium_actors.automation.trail import trail_of
from podium_actors.devices.device import Observer, Operator
from podium_actors.formats.variables import Mask, map_texts, placeholder
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.ui.snapshot import text_form

MAX_EVIDENCE = 5  # failures of one track, which retries may make many
_SNAPSHOT_CHARACTERS = 2000


class Recorder(Watcher):
    """Puts each step on the track, and keeps what `read` steps take from the screen."""

    of_a_part = False  # of a longer script

    def __init__(
        self, track: Track, values: dict[str, str], ended: Callable[[int], None] | None = None
    ) -> None:
        self.track = track
        self._ended = ended
        self.values = values
        self.shown: dict[str, str] = {}
        self._failures = 0

    def number(self, step: StepResult) -> int:
        return step.i

    async def after(self, operator: Operator, step: StepResult) -> None:
        if step.action == "read" and "variable" in step.report:
            self._keep(step.report)
            trail_of(operator).hide(self.values)
        keys = {**step.as_json(), "i": self.number(step)}
        del keys["passed"]
        # A millisecond early, since the duration is rounded and its first read must count.
        self.track.step(keys, now() - (step.duration_ms + 1) / 1000)
        if step.error and not step.passed and self._failures < MAX_EVIDENCE:
            self._failures += 1
            await keep_evidence(self.track, operator, self.number(step), step.error.code)
        if self._ended:
            self._ended(step.i)

    def _keep(self, report: dict[str, Any]) -> None:
        name, value = report["variable"], report["value"]
        self.values[name] = value
        if report.pop("show", False):
            self.shown[name] = value
        else:
            self.track.trace.mask.add(name, value)
            report["value"] = placeholder(name)

    def conclude(self, result: FlowResult) -> None:
        if excused := {self.number(s): s.status for s in result.steps if s.error and s.passed}:
            self.track.excuse(excused)
        if (step := result.failure) and step.error:
            place = {"where": step.where} if step.where else {}
            head = {"i": self.number(step), "step": step.name, **place}
            self.track.fail(head | failure_keys(step.error))


@dataclass(frozen=True)
class Player:
    """What all the flows of one call share."""

    around: Surroundings
    pace: Pace
    deadline: Deadline | None = None

    def telling(self, who: str) -> "Player":
        """Whose progress it is, where several report at once."""
        tell = self.pace.progress
        return replace(self, pace=replace(self.pace, progress=lambda line: tell(f"{who}: {line}")))

    async def play(self, operator: Operator, program: Program, track: Track) -> FlowResult:
        """Its texts are not masked yet: the trace's mask does that for whoever shows them."""
        recorder = Recorder(track, dict(program.values))
        return await self.record(operator, program.flow, program.env, recorder)

    async def record(
        self, operator: Operator, flow: Flow, env: Mapping[str, str], recorder: Recorder
    ) -> FlowResult:
        setting = Setting(
            env=env,
            placeholders=recorder.values,
            watcher=recorder,
            deadline=self.deadline,
            is_a_part=recorder.of_a_part,
        )
        trail_of(operator).hide(recorder.values)
        noting = partial(note_request, recorder.track)
        with self.around.network.watching(operator.device.id, noting):
            result = await run(operator, flow, self.around, self.pace, setting)
        recorder.conclude(result)
        return result


def masked(result: FlowResult, mask: Mask, of_values: Mask) -> FlowResult:
    """Before anything cuts its texts short. `of_values` is for what the caller goes on to use."""

    def of_step(step: StepResult) -> StepResult:
        error = step.error and masked_error(step.error, mask)
        saved = {"path": of_values(step.report["path"])} if "path" in step.report else {}
        return replace(step, name=mask(step.name), report=mask(step.report) | saved, error=error)

    if not mask:
        return result
    steps, values = list(map(of_step, result.steps)), map_texts(result.values, of_values.text)
    return replace(result, steps=steps, values=values, output=mask(result.output))


def step_keys(step: StepResult, mask: Mask) -> dict[str, Any]:
    """As `run_steps` reports a step."""
    failed = {"where": step.where, **failure_keys(step.error)} if step.error else {}
    excused = {"status": step.status} if step.status not in ("passed", "failed") else {}
    head = {"i": step.i, "action": step.action, "ok": step.passed}
    return mask({**head, **step.report, **excused, **failed})


async def screen_as_seen(track: Track, observer: Observer) -> str | None:
    """The track's last read as masked text. It costs no further one."""
    if not (screen := observer.device.stillness.read_since(track.began)):
        return None
    snapshot = await snapshot_of(observer.device, screen)
    lines = [text_form.header(snapshot, screen.name), *text_form.lines(snapshot)]
    text = track.trace.mask.text("\n".join(lines))
    if len(text) > _SNAPSHOT_CHARACTERS:
        return text[:_SNAPSHOT_CHARACTERS].rpartition("\n")[0] + "\n(more: see inspect_screen)"
    return text


async def failure_report(track: Track, observer: Observer) -> dict[str, Any]:
    seen = {"snapshot": await screen_as_seen(track, observer), "screenshot": screenshot_of(track)}
    return track.trace.mask(track.failure or {}) | {k: v for k, v in seen.items() if v}
