"""Whether a React Native app logged an error or had a request fail."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import msgspec

from podium_actors.automation.inside.metro_targets import LISTING_LAG_S, find_apps, only
from podium_actors.bridges.cdp import RefusedError
from podium_actors.bridges.metro import NoAppError, local_origin
from podium_actors.bridges.metro_link import Attachment, Listen, MetroLinks
from podium_actors.devices.directory import Directory
from podium_actors.errors import PodiumError, excerpt
from podium_actors.formats.redaction import redact_text, redact_url
from podium_actors.runtime.deadline import Deadline

SAMPLE_S = 1.5
TIME_LIMIT_S = 20.0  # enough for `begin` or for `finish`, with an app that hangs
_SHOWN = 3
_NO_SUCH_METHOD = -32601


class Finding(msgspec.Struct, frozen=True):
    name: str  # metro, failedRequests or errorLogs
    ok: bool
    detail: str
    skipped: bool = False


@dataclass(frozen=True)
class _Start:
    attachment: Attachment
    errors: int
    requests: int
    connections: int


@dataclass
class MetroWatch:
    """`begin` before the steps to judge, and `finish` after them. Neither raises."""

    links: MetroLinks
    directory: Directory
    udid: str
    port: int
    bundle_id: str | None = None
    look_back_s: float = 0.0  # what happened this long before `begin` counts too
    _start: _Start | None = field(default=None, init=False)
    _from_ms: float = field(default=0.0, init=False)

    async def begin(self, deadline: Deadline) -> None:
        self._from_ms = (time.time() - self.look_back_s) * 1000
        with suppress(PodiumError):  # the steps may launch the app, and `finish` tries again
            await self._attach(deadline, patience_s=0)

    async def finish(self, deadline: Deadline, *, logs: bool, network: bool) -> list[Finding]:
        """A read that fails is a failed check. Only the absence of Metro or its app is a skip."""
        if not (logs or network):
            return []
        before, unread = self._start, None
        try:
            start = await self._attach(deadline, LISTING_LAG_S)
            await deadline.nap(SAMPLE_S)
            await start.attachment.link.ask(Listen(), deadline)
        except PodiumError as error:
            if isinstance(error, NoAppError) and self._start is None:
                return [Finding("metro", ok=True, detail=error.message, skipped=True)]
            unread = Finding("metro", ok=False, detail=f"{error.message} {error.remediation}")
        # An app that came back under a new address has two records.
        starts = list({id(s): s for s in (before, self._start) if s}.values())
        findings = [self._requests(starts, whole=[before] == starts)] if network and starts else []
        findings += [self._errors(starts)] if logs and starts else []
        return [unread, *(found for found in findings if not found.ok)] if unread else findings

    async def _attach(self, deadline: Deadline, patience_s: float) -> _Start:
        origin = local_origin(self.port)
        apps = await find_apps(
            origin,
            self.directory,
            deadline,
            udid=self.udid,
            bundle_id=self.bundle_id,
            patience_s=patience_s,
        )
        attachment = await self.links.to(only(apps).endpoint(origin))
        await attachment.link.ask(Listen(), deadline)
        if self._start is None or self._start.attachment is not attachment:
            heard = attachment.heard
            self._start = _Start(
                attachment, heard.errors.mark, heard.traffic.mark, heard.connections
            )
        return self._start

    def _errors(self, starts: list[_Start]) -> Finding:
        texts, count = [], 0
        for start in starts:
            errors = start.attachment.heard.errors
            new = errors.since(start.errors)
            earlier = list(errors)[: len(errors) - len(new.items)]
            lines = [line for line in earlier if line.ts >= self._from_ms] + new.items
            texts += [redact_text(line.text) for line in lines[:_SHOWN]]
            count += len(lines) + new.dropped
        return _verdict("errorLogs", texts, count, "error logs")

    def _requests(self, starts: list[_Start], *, whole: bool) -> Finding:
        name, heard = "failedRequests", starts[-1].attachment.heard
        if heard.network_refusal:
            return _unwatched(name, heard.network_refusal)
        exchanges, dropped = [], 0
        for start in starts:
            traffic = start.attachment.heard.traffic
            new, held = traffic.since(start.requests), traffic.since().items
            earlier = held[: len(held) - len(new.items)]
            exchanges += [e for e in earlier if e.started_ms >= self._from_ms] + new.items
            dropped += new.dropped
        failed = [e for e in exchanges if e.failed]
        if dropped and not failed:
            return Finding(name, ok=False, detail=f"{dropped} requests were dropped unseen.")
        texts = [
            f"{e.method} {redact_url(e.url)}: {redact_text(e.error or str(e.status))}"
            for e in failed[:_SHOWN]
        ]
        what = f"failed requests among {len(exchanges)} seen"
        if not whole or heard.connections != starts[-1].connections:
            what += " (none is seen while the app is starting)"
        return _verdict(name, texts, len(failed), what)


def _unwatched(name: str, refusal: RefusedError) -> Finding:
    if refusal.number == _NO_SUCH_METHOD:
        detail = "This app does not report its requests, as React Native does from 0.83."
        return Finding(name, ok=True, detail=detail, skipped=True)
    return Finding(name, ok=False, detail=f"Requests could not be watched. {refusal}")


def _verdict(name: str, texts: list[str], count: int, what: str) -> Finding:
    shown = " | ".join(excerpt(text, 200) for text in texts[:_SHOWN])
    return Finding(name, not count, f"{count} {what}: {shown}" if count else f"No {what}.")
