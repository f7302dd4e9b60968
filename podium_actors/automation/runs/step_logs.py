"""Log lines beside the steps of a batch: the one that failed, or on request each."""

from collections.abc import Sequence
from typing import Any

from podium_actors.automation.logs import Sieve
from podium_actors.automation.runs.trace import Track
from podium_actors.devices.device import Operator
from podium_actors.devices.logs import Logs
from podium_actors.errors import Code, PodiumError, excerpt

_LINES_OF_A_STEP = 10
_BYTES_IN_ALL = 3_000
_RECORDS_READ = 20 * _LINES_OF_A_STEP


class StepLogs:
    """Cuts the collected log at the end of each step. No batch starts a collector."""

    def __init__(self, operator: Operator, exclude: Sequence[str]) -> None:
        stream = operator.device.part(Logs).stream
        if not stream or stream.stopped:
            raise PodiumError(
                Code.NOT_FOUND,
                f"The log of {operator.device.id} is not being collected, so no step was run.",
                "Call device_logs with action start first, or leave logs out.",
            )
        self._stream, self._mark = stream, stream.records.mark
        self._sieve = Sieve("verbose", exclude)
        self.lines: dict[int, list[str]] = {}

    def end_step(self, i: int) -> None:
        records = self._stream.records
        since = records.since(max(self._mark, records.mark - _RECORDS_READ))
        self._mark = since.mark
        self.lines[i] = list(filter(None, self._sieve.lines(self._stream.backend, since.items)))


def attach_logs(results: list[dict[str, Any]], track: Track, logs: StepLogs | None) -> None:
    """The newest lines come first in the budget, since a failure is at the end."""
    of_failures = {e["step"]: e["lines"] for e in track.events if e["type"] == "logs"}
    by_step = logs.lines if logs else of_failures
    room = _BYTES_IN_ALL
    for result in reversed(results):
        lines, kept = by_step.get(result["i"], []), list[str]()
        for line in reversed(lines[-_LINES_OF_A_STEP:]):
            shown = excerpt(track.trace.mask.text(line), 200)
            if (room := room - len(shown.encode(errors="replace"))) >= 0:
                kept.insert(0, shown)
        if kept:
            result["logs"] = kept
        if len(kept) < len(lines):
            result["moreLogs"] = True
