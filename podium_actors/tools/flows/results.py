"""What `run_flow` answers, within the size that clients hold."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.flow.delegate import delegated
from podium_actors.automation.flow.maestro.workspace import Entry
from podium_actors.automation.flow.model import Flow, FlowResult, StepResult
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.tools.paging import Pages, first_page

_SHOWN = 5
_OUTPUT_BYTES = 1_500
_RAW_BYTES = 4_000


class FlowFailedError(PodiumError):
    """Carries the run's result beside the error. Part of the flow has run, so it is no retry."""

    def __init__(self, error: PodiumError, keys: dict[str, Any]) -> None:
        super().__init__(error.code, error.message, error.remediation, candidates=error.candidates)
        self.keys = keys

    @property
    def status(self) -> str:
        return "unverifiable" if super().status == "unverifiable" else "failed"

    def envelope(self) -> dict[str, object]:
        return {**self.keys, **super().envelope()}


def verdict_on(entry: Entry, around: Surroundings) -> dict[str, Any]:
    """For a dry run."""
    if entry.flow is None:
        error = f"{entry.error.message} {entry.error.remediation}" if entry.error else ""
        return {"path": entry.path, "native": False, "error": error}
    if not delegated(entry.flow, around):
        return {"path": entry.path, "native": True}
    needs = "; ".join(entry.flow.needs[:_SHOWN]) or "PODIUM_DISABLE_NATIVE"
    return {"path": entry.path, "native": False, "reason": f"Needs Maestro for {needs}."}


def summary(
    flows: Sequence[Flow],
    results: Sequence[FlowResult],
    pages: Pages,
    evidence: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Raises if a flow failed. `steps` are one flow's own, or the flows of a suite."""
    failed = [result for result in results if not result.passed]
    warnings = [w for result in results for step in result.steps if (w := _warning(step))]
    raw = "\n".join(filter(None, (result.output for result in results)))
    keys: dict[str, Any] = {
        "ok": not failed,
        "passed": not failed,
        "retries": sum(result.retries for result in results),
        "durationMs": sum(result.duration_ms for result in results),
        "rawOutput": raw.encode(errors="replace")[-_RAW_BYTES:].decode(errors="ignore"),
        "native": all(result.native for result in results),
        **(evidence or {}),
    }
    if warnings:
        more = [f"and {len(warnings) - _SHOWN} more"] * (len(warnings) > _SHOWN)
        keys["warnings"] = [*warnings[:_SHOWN], *more, *keys.get("warnings", ())]
    if values := {k: v for result in results for k, v in result.values.items()}:
        keys["output"] = _fitting(values)
    if len(flows) == 1:
        rows = [_step_row(step) for step in results[0].steps]
    else:
        by_flow = {id(result.flow): result for result in results}
        rows = [_flow_row(flow, by_flow.get(id(flow))) for flow in flows]
    error = _error(failed, len(flows)) if failed else None
    beside = [keys, error and error.envelope()]
    keys["steps"] = rows
    if len(first_page(rows, beside)) < len(rows):
        keys["steps"] = first_page(_telling(rows), beside)
        cursor = pages.keep("flows", rows, key="steps", ok=not failed)
        keys |= {"total": len(rows), "nextCursor": cursor}
    if error:
        raise FlowFailedError(error, keys)
    return keys


def _telling(rows: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of more rows than an answer holds: the failed ones, then those with a warning or a file."""
    numbered = [{"i": i, **row} for i, row in enumerate(rows) if row.get("status") != "skipped"]
    failed = [row for row in numbered if not row["passed"]]
    return failed + [row for row in numbered if row["passed"] and row.keys() & {"status", "path"}]


def _error(failed: Sequence[FlowResult], total: int) -> PodiumError:
    step = failed[0].failure
    error = (step and step.error) or PodiumError(Code.COMMAND_FAILED, "It failed.", "Run it again.")
    count = f"{len(failed)} of {total} flows failed, the first at " if total > 1 else "Failed at "
    message = f"{count}{_place(step) if step else ''}: {error.message}"
    return PodiumError(error.code, message, error.remediation, candidates=error.candidates)


def _place(step: StepResult) -> str:
    return f"{step.where} ({step.name})" if step.where else step.name


def _warning(step: StepResult) -> str | None:
    said = step.report.get("warning") or (step.error.message if step.error else None)
    return f"{_place(step)}: {excerpt(said, 160)}" if said and step.status == "warned" else None


def _step_row(step: StepResult) -> dict[str, Any]:
    unusual = {} if step.status in ("passed", "failed") else {"status": step.status}
    saved = {"path": step.report["path"]} if "path" in step.report else {}
    return {"name": step.name, "passed": step.passed, **unusual, **saved}


def _flow_row(flow: Flow, result: FlowResult | None) -> dict[str, Any]:
    row = {"name": excerpt(flow.name, 80), "passed": bool(result and result.passed)}
    if result is None:
        return {**row, "status": "skipped"}
    if (step := result.failure) and step.error:
        row["error"] = f"{_place(step)}: {excerpt(step.error.message, 200)}"
    return {**row, "durationMs": result.duration_ms}


def _fitting(values: dict[str, Any]) -> dict[str, Any]:
    """Scripts keep whole libraries in `output`, so what is large is left out."""
    kept, room = {}, _OUTPUT_BYTES
    for name, value in values.items():
        if (size := len(msgspec.json.encode([name, value]))) <= room:
            kept[name], room = value, room - size
    return kept
