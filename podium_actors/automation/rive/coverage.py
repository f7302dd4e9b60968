"""A kit's suite run against live instances: what was both driven and verified."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from podium_actors.automation.rive.driving import doubt, drive, failure
from podium_actors.automation.rive.kit import Kit
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.rive.inventory import Inventory, Key
from podium_actors.formats.rive.kit import SuiteStep
from podium_actors.runtime.deadline import Deadline
from podium_actors.web.rive.live import Control, LiveRive
from podium_actors.web.rive.stage import Scene

_QUIET_S, _SETTLE_LIMIT_S = 0.4, 2.5
_ABOUT_THE_STEP = (Code.INVALID_ARGUMENT, Code.NOT_FOUND, Code.AMBIGUOUS)


@dataclass(frozen=True)
class Verdict:
    verified: bool
    detail: str


_UNREACHED = Verdict(verified=False, detail="not driven: no playing instance has it")
_NO_STEP = Verdict(verified=False, detail="not driven: the suite has no step for it")


class Coverage:
    def __init__(self, kit: Kit, step_limit_s: float) -> None:
        ignored = set(kit.config.ignore)
        self._threshold = kit.config.threshold
        self._surface = [p for p in kit.contract.surface if p.path not in ignored]
        self._steps = [step for step in kit.suite.steps if step.path not in ignored]
        self._verdicts = [_UNREACHED] * len(self._steps)
        self._step_limit_s = step_limit_s

    def _pending(self) -> set[Key]:
        return {s.key for s, v in zip(self._steps, self._verdicts, strict=True) if not v.verified}

    def scenes(self, file: Inventory) -> Iterator[Scene]:
        """Each state machine of each artboard, then each view model that none of them binds.

        A scene is left out if, by then, it can add nothing.
        """
        machines: dict[str, list[str | None]] = {}
        for machine in file.of("stateMachine"):
            machines.setdefault(machine.scope[0], []).append(machine.name)
        elements = {element.key: element for element in file.elements}
        boards = file.of("artboard")

        def wanted() -> set[tuple[str, str]]:
            pending = (elements[key] for key in self._pending() if key in elements)
            return {(element.kind, element.scope[0]) for element in pending if element.scope}

        for board in boards:
            for name in machines.get(board.name, [None]):
                owners = wanted()
                models = board.detail is not None and any(kind == "property" for kind, _ in owners)
                if models or owners & {("input", board.name), ("textRun", board.name)}:
                    yield Scene(board.name, name)
        first = boards[0].name
        for model in file.of("viewModel"):
            if ("property", model.name) in wanted() - {("property", b.detail) for b in boards}:
                yield Scene(first, machines.get(first, [None])[0], model.name)

    async def run_on(self, operator: Operator, live: LiveRive) -> None:
        """Drives, in order, the steps for every control of this instance that is still in doubt."""
        live = live.until(Deadline.after(self._step_limit_s))
        controls = {c.key: c for c in reversed(await live.controls(await live.describe()))}
        pending = self._pending()
        for i, step in enumerate(self._steps):
            if step.key in pending and (control := controls.get(step.key)):
                limit = Deadline.after(self._step_limit_s + step.timeout_ms / 1000)
                verdict = await _judge(operator.until(limit), live.until(limit), step, control)
                if not self._verdicts[i].verified:
                    self._verdicts[i] = verdict

    def report(self) -> dict[str, Any]:
        by_key: dict[Key, Verdict] = {}
        unmet = []
        for step, verdict in zip(self._steps, self._verdicts, strict=True):
            if by_key.setdefault(step.key, verdict).verified:
                by_key[step.key] = verdict
            if step.expect_event and not verdict.verified:
                unmet.append(step.path)
        items = [
            {"type": promise.type, "path": promise.path, **vars(by_key.get(promise.key, _NO_STEP))}
            for promise in self._surface
        ]
        covered = sum(item["verified"] for item in items)
        share = covered / len(items) if items else 0.0
        return {
            "ok": bool(items) and share >= self._threshold and not unmet,
            "coverage": share,
            "threshold": self._threshold,
            "covered": covered,
            "addressable": len(items),
            "unmetExpectations": unmet,
            "items": items,
        }


async def _judge(operator: Operator, live: LiveRive, step: SuiteStep, control: Control) -> Verdict:
    wish = {
        "action": step.action,
        "name": control.name,
        "kind": control.kind,
        "stateMachine": control.state_machine,
        "value": step.value,
        "expectEvent": step.expect_event,
        "timeoutMs": step.timeout_ms,
    }
    try:
        if step.action == "fire":  # so that an earlier step's late effect is not taken for its own
            await live.settle(_QUIET_S, _SETTLE_LIMIT_S)
        outcome = await drive(operator, live, wish)
    except PodiumError as error:
        if error.code not in _ABOUT_THE_STEP:
            raise
        return Verdict(verified=False, detail=f"not driven: {error.message}")
    if outcome.verified:
        seen = f"{outcome.via} {outcome.effect}" if outcome.effect else "read back"
        return Verdict(verified=True, detail=seen)
    failed = failure(wish, outcome)
    return Verdict(verified=False, detail=failed.message if failed else doubt(outcome))
