"""The traffic that an assertion looks at, and how much of it can be relied on."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal

from podium_actors.automation.capture.checks import USUAL_WINDOW_MS, Anchor, Matcher, Windowed
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.capture.journey import Journey
from podium_actors.formats.capture.timeline import request_keys
from podium_actors.formats.redaction import MASK
from podium_actors.formats.traffic.bodies import bytes_of
from podium_actors.formats.traffic.exchange import Body, Exchange
from podium_actors.formats.traffic.graphql import operation_names
from podium_actors.ui.select.patterns import any_match
from podium_actors.ui.text import quoted

Verdict = Literal["passed", "failed", "unverifiable"]
TOO_COARSE = "The archive has whole seconds only, which are too coarse to tell."
_BODILESS = ("GET", "HEAD", "OPTIONS", "DELETE")


@dataclass(frozen=True)
class Finding:
    verdict: Verdict
    message: str
    evidence: dict[str, Any] = field(default_factory=dict)
    final: bool = False  # nothing that was missed or is still to come could overturn it


@dataclass
class Scene:
    """The requests of one window, by their start."""

    requests: list[Exchange]
    url_shown: Callable[[str], str]
    redacted: bool = False
    doubts: list[str] = field(default_factory=list)  # why one may be missing or misjudged
    grain_ms: int = 0  # by how much a start may be out

    def row(self, request: Exchange) -> dict[str, Any]:
        keys = request_keys(request)
        keys |= {n: excerpt(self.url_shown(keys[n]), 200) for n in ("url", "error") if n in keys}
        return keys | ({"operationName": names[0]} if (names := operation_names(request)) else {})

    def rows(self, requests: Iterable[Exchange]) -> list[dict[str, Any]]:
        return [self.row(request) for request, _ in zip(requests, range(50), strict=False)]

    def hits(self, matcher: Matcher, among: Iterable[Exchange] | None = None) -> list[Exchange]:
        operation = matcher.operation_matches and any_match(f"(?-i:{matcher.operation_matches})")
        found = []
        for request in self.requests if among is None else among:
            if (matcher.path_contains or "") not in request.url:
                continue
            if (matcher.method or request.method).upper() != request.method.upper():
                continue
            answers = list(self._answers(matcher, operation or None, request))
            if all(answers):
                found.append(request)
            elif False not in answers:
                url = excerpt(self.url_shown(request.url), 100)
                self.doubts.append(f"What was captured of {url} does not tell whether it matches.")
        return found

    def _answers(
        self, matcher: Matcher, operation: Callable[[str], bool] | None, request: Exchange
    ) -> Iterable[bool | None]:
        """None where the part that would tell was not captured."""
        if matcher.status_code is not None:
            yield None if request.pending else request.status == matcher.status_code
        if (part := matcher.body_contains) is not None:
            empty = request.status in (204, 205) or (request.error and not request.status)
            yield self._holds(
                request.response_body or (Body("") if empty else None), lambda t: part in t
            )
        sent = request.request_body or (Body("") if request.method in _BODILESS else None)
        if (sought := matcher.request_body_contains) is not None:
            yield self._holds(sent, lambda text: sought in text)
        if operation:
            names = operation_names(request)
            yield any(map(operation, names)) if names else self._holds(sent, operation)

    def _holds(self, body: Body | None, test: Callable[[str], bool]) -> bool | None:
        if body is None:
            return None
        if test(bytes_of(body).decode(errors="replace") if body.base64 else body.text):
            return True
        return None if body.truncated or (self.redacted and MASK in body.text) else False


def window_of(check: Windowed, journey: Journey) -> tuple[float, float] | None:
    if (anchor := check.after_action) is None:
        return None
    start, lasted = _moment(anchor, journey)
    return start, start + lasted + (USUAL_WINDOW_MS if check.within_ms is None else check.within_ms)


def _moment(anchor: Anchor, journey: Journey) -> tuple[float, float]:
    value = anchor.value
    if anchor.kind == "timestamp":
        if not isinstance(value, str):
            return value, 0
        with suppress(ValueError):
            moment = datetime.fromisoformat(value)
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 1000, 0
        raise invalid(f"{quoted(value)} is not a time.", "Give ISO 8601, or epoch milliseconds.")
    for i, step in enumerate(journey.steps):
        words = step.did.target.words if step.did.target else ()
        named = isinstance(value, str) and any(value.casefold() in w.casefold() for w in words)
        if named or i == value:
            return step.did.at, step.did.lasted
    raise PodiumError(
        Code.NOT_FOUND,
        f"None of the {len(journey.steps)} recorded actions has the {anchor.kind} "
        f"{quoted(str(value))}.",
        "See them with capture_session, action timeline.",
    )
