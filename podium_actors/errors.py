"""The one error type, and the envelope in which it reaches a caller."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from enum import StrEnum
from typing import Self


class Code(StrEnum):
    INVALID_ARGUMENT = "INVALID_ARGUMENT"
    UNKNOWN_TOOL = "UNKNOWN_TOOL"
    TOOLCHAIN_MISSING = "TOOLCHAIN_MISSING"
    DEVICE_NOT_FOUND = "DEVICE_NOT_FOUND"
    DEVICE_UNAVAILABLE = "DEVICE_UNAVAILABLE"
    UNSUPPORTED = "UNSUPPORTED"
    BUSY = "BUSY"
    TURN_LOST = "TURN_LOST"
    TIMEOUT = "TIMEOUT"
    CANCELLED = "CANCELLED"
    LINK_LOST = "LINK_LOST"
    OUTCOME_UNKNOWN = "OUTCOME_UNKNOWN"
    NOT_FOUND = "NOT_FOUND"
    AMBIGUOUS = "AMBIGUOUS"
    NOT_ACTIONABLE = "NOT_ACTIONABLE"
    STALE_REF = "STALE_REF"
    UNREADABLE = "UNREADABLE"
    UNVERIFIABLE = "UNVERIFIABLE"
    ASSERTION_FAILED = "ASSERTION_FAILED"
    COMMAND_FAILED = "COMMAND_FAILED"
    FILE_ERROR = "FILE_ERROR"
    INTERNAL = "INTERNAL"


_STATUS_OF = {
    Code.TOOLCHAIN_MISSING: "failed_precondition",
    Code.DEVICE_NOT_FOUND: "failed_precondition",
    Code.DEVICE_UNAVAILABLE: "failed_precondition",
    Code.UNSUPPORTED: "failed_precondition",
    Code.NOT_ACTIONABLE: "failed_precondition",
    Code.STALE_REF: "failed_precondition",
    Code.BUSY: "needs_retry",
    Code.TIMEOUT: "needs_retry",
    Code.LINK_LOST: "needs_retry",
    Code.AMBIGUOUS: "ambiguous",
    Code.OUTCOME_UNKNOWN: "unverifiable",
    Code.UNREADABLE: "unverifiable",
    Code.UNVERIFIABLE: "unverifiable",
}


class PodiumError(Exception):
    """An expected failure: what went wrong, and the next thing to do."""

    def __init__(
        self,
        code: Code,
        message: str,
        remediation: str,
        *,
        candidates: Sequence[Mapping[str, object]] = (),
    ) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        self.remediation = remediation
        self.candidates = candidates

    @classmethod
    def like(cls, error: "PodiumError") -> Self:
        return cls(error.code, error.message, error.remediation, candidates=error.candidates)

    @property
    def status(self) -> str:
        return _STATUS_OF.get(self.code, "failed")

    @property
    def retryable(self) -> bool:
        """Whether repeating the same call is safe and may work."""
        return self.status == "needs_retry"

    def envelope(self) -> dict[str, object]:
        error: dict[str, object] = {
            "code": self.code.value,
            "message": self.message,
            "remediation": self.remediation,
            "retryable": self.retryable,
        }
        if self.candidates:
            error["candidates"] = list(self.candidates)
        return {"status": self.status, "error": error}


class UndeliveredError(PodiumError):
    """The request provably did not take effect, so another route may carry it."""


def invalid(message: str, remediation: str) -> PodiumError:
    return PodiumError(Code.INVALID_ARGUMENT, message, remediation)


def outcome_unknown(cause: str) -> PodiumError:
    return PodiumError(
        Code.OUTCOME_UNKNOWN,
        f"The action was sent, but whether it happened is unknown, so it was not repeated. {cause}",
        "Look at the device (inspect_screen) before you repeat it.",
    )


@contextmanager
def partly_delivered() -> Iterator[None]:
    """Around the later parts of one action: once a part has landed, no other route may retry."""
    try:
        yield
    except UndeliveredError as error:
        raise outcome_unknown(error.message) from error


def excerpt(text: str, limit: int = 300) -> str:
    """Outside text cut down to one line that fits in a message."""
    line = " ".join(text[: limit * 4].split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
