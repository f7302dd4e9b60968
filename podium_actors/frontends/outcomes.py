"""What a tool's answer means to a script: an error to raise, and an exit code."""

from collections.abc import Mapping
from typing import Any

from podium_actors.errors import Code, PodiumError

Payload = dict[str, Any]

EXIT_USAGE = 1
EXIT_ENVIRONMENT = 2
EXIT_UNREACHABLE = 3
EXIT_UNSATISFIED = 4
EXIT_INTERRUPTED = 130

_EXIT_OF = {
    **dict.fromkeys((Code.INVALID_ARGUMENT, Code.UNKNOWN_TOOL), EXIT_USAGE),
    **dict.fromkeys((Code.DEVICE_NOT_FOUND, Code.DEVICE_UNAVAILABLE), EXIT_UNREACHABLE),
    **dict.fromkeys((Code.BUSY, Code.TURN_LOST, Code.TIMEOUT, Code.LINK_LOST), EXIT_UNREACHABLE),
    **dict.fromkeys((Code.OUTCOME_UNKNOWN, Code.UNREADABLE), EXIT_UNREACHABLE),
    **dict.fromkeys((Code.NOT_FOUND, Code.AMBIGUOUS, Code.NOT_ACTIONABLE), EXIT_UNSATISFIED),
    **dict.fromkeys((Code.STALE_REF, Code.UNVERIFIABLE, Code.ASSERTION_FAILED), EXIT_UNSATISFIED),
    Code.CANCELLED: EXIT_INTERRUPTED,
}


class CallFailedError(PodiumError):
    """A call that was refused, or that ran and did not pass. `result` is its whole answer."""

    result: Payload

    def __str__(self) -> str:
        return f"{self.code}: {self.message} {self.remediation}"

    def envelope(self) -> dict[str, object]:
        return self.result


class SetupError(PodiumError):
    """The fault is in the environment, whatever the code says."""


def exit_code(error: PodiumError) -> int:
    if isinstance(error, SetupError):
        return EXIT_ENVIRONMENT
    return _EXIT_OF.get(error.code, EXIT_ENVIRONMENT)


def checked(payload: Payload) -> Payload:
    """A batch or a run that did not pass is no tool error, but to a script it is a failure."""
    if payload.get("status") == "ok":
        return payload
    cause = _cause(payload)
    code = Code.__members__.get(cause.get("code", ""), Code.ASSERTION_FAILED)
    error = CallFailedError(
        code,
        str(cause.get("message") or cause.get("error") or "It did not pass."),
        str(cause.get("remediation") or "The whole result says more."),
        candidates=cause.get("candidates") or (),
    )
    error.result = payload
    raise error


def _cause(payload: Payload) -> Mapping[str, Any]:
    parts = [payload.get("error"), payload.get("failure"), payload]
    parts += [*(payload.get("results") or ()), *(payload.get("rows") or ())]
    causes = [part for part in parts if isinstance(part, dict) and "code" in part]
    causes += [
        {"code": Code.DEVICE_UNAVAILABLE, "message": f"{udid} was lost. {why}"}
        for udid, why in (payload.get("lost") or {}).items()
    ]
    return causes[0] if causes else {}
