"""Judging assertions on a recording. What was not captured never counts as a pass."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from podium_actors.automation.capture.checks import Check
from podium_actors.automation.capture.evidence import TOO_COARSE, Finding, Scene, window_of
from podium_actors.automation.capture.scribe import wall_ms
from podium_actors.automation.capture.session import Session
from podium_actors.automation.capture.verdicts import verdict_on
from podium_actors.formats.abridge import abridged, json_size
from podium_actors.formats.capture.journey import journey_of
from podium_actors.formats.capture.records import Recording
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.urls import may_be_among
from podium_actors.formats.variables import map_texts
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload

_EVIDENCE_BYTES = 6000  # of all the assertions of a call
_RESULT_BYTES = 7500
_VERDICT = ("type", "passed", "verdict")
_AGAIN_S = 0.25
_HOST = re.compile(
    r"https?://([\w.-]+)|([\w-]+(?:\.[\w-]+)*\.(?:com|net|org|io|co|app|dev))(?:/|\Z)"
)


@dataclass(frozen=True)
class Judged:
    results: list[dict[str, Any]]
    open_until: float  # when the last window that could change a verdict closes


def judge(
    checks: Sequence[Check], recording: Recording, scrubber: Scrubber, heard_until: float
) -> Judged:
    journey, grain = journey_of(recording), recording.grain_ms
    results, open_until = [], 0.0
    for check in checks:
        window = window_of(check, journey)
        start, end = window or (recording.opening.at, heard_until)
        surely, perhaps = _within(window, journey.requests, grain)
        scene = Scene(surely, scrubber.url, recording.redacted, list(recording.gaps), grain)
        if start < recording.opening.at - 1 or end > heard_until:
            scene.doubts.append("Part of its window is outside the time that was recorded.")
        elif (recording.exported_at or end) < end if window else recording.exported_early:
            scene.doubts.append("The HAR was exported before its window closed: export it again.")
        scene.doubts += _outside(check, recording.opening.domains)
        finding = verdict_on(check, scene)
        if len(perhaps) > len(surely):
            other = verdict_on(check, replace(scene, requests=perhaps))
            if other.verdict != finding.verdict:
                finding = replace(other, verdict="unverifiable", message=TOO_COARSE, final=False)
        finding = _weighed(finding, scene, recording)
        open_until = open_until if finding.final else max(open_until, end)
        evidence = dict(finding.evidence)
        if "actual" in evidence:
            evidence["actual"] = scrubber.json(evidence["actual"])
        room = _EVIDENCE_BYTES // len(checks)
        results.append(
            {
                "type": check.type,
                "passed": finding.verdict == "passed",
                "verdict": finding.verdict,
                "message": scrubber.text(finding.message)[:300],
                **map_texts(_fitted(evidence, room), scrubber.text),
            }
        )
    return Judged(_within_a_result(results), open_until)


def _within_a_result(results: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Of too many, the passed keep only their verdict, and then the last of the others."""
    fitted, excess = list(results), json_size(results) - _RESULT_BYTES
    order = ("passed", "unverifiable", "failed")
    *spare, _ = sorted(range(len(results)), key=lambda i: (order.index(results[i]["verdict"]), -i))
    for i in spare:
        if excess > 0:
            fitted[i] = {key: results[i][key] for key in _VERDICT}
            excess -= json_size(results[i]) - json_size(fitted[i])
    return fitted


def _within(
    window: tuple[float, float] | None, requests: list[Exchange], grain_ms: int
) -> tuple[list[Exchange], list[Exchange]]:
    """Those that began in the window for sure, and with them those that may have."""
    if window is None:
        return requests, requests
    start, end = window
    perhaps = [r for r in requests if start - grain_ms <= r.started_ms <= end]
    return [r for r in perhaps if start <= r.started_ms <= end - grain_ms], perhaps


def _fitted(evidence: dict[str, Any], room: int) -> dict[str, Any]:
    """Figures stay, and the lists share what room there is."""
    long = sum(isinstance(value, list | dict) and bool(value) for value in evidence.values())
    return {key: abridged(value, max(room // max(long, 1), 40)) for key, value in evidence.items()}


def _weighed(finding: Finding, scene: Scene, recording: Recording) -> Finding:
    if recording.opening.traffic == "none":
        return Finding("unverifiable", "The session captures no traffic.", final=True)
    if not recording.exchanges:
        told = "No request at all was captured, so the app's traffic may be going past us."
        return Finding("unverifiable", " ".join([told, *recording.gaps[:1]]))
    if scene.doubts and not finding.final:
        return replace(
            finding, verdict="unverifiable", message=f"{scene.doubts[0]} {finding.message}"
        )
    return finding


def _outside(check: Check, domains: Sequence[str]) -> Iterator[str]:
    """A matcher that names a host which the session left out can never hit."""
    for field in check.model_dump().values() if domains else ():
        for matcher in field if isinstance(field, list) else [field]:
            part = matcher.get("path_contains") if isinstance(matcher, dict) else None
            host = (named := _HOST.match(part or "")) and (named[1] or named[2])
            if host and not may_be_among(host, domains):
                yield f"{host} is not among the session's filterDomains."


def judge_ended(checks: Sequence[Check], recording: Recording) -> Judged:
    return judge(checks, recording, Scrubber(recording.exchanges, ()), recording.ended_at)


async def judge_live(checks: Sequence[Check], session: Session, deadline: Deadline) -> Judged:
    """Waits for a window that is still open, unless its verdict is in."""
    scrubber, learnt = Scrubber((), ()), dict[int, object]()

    def work(recording: Recording, secrets: list[str], heard_until: float) -> Judged:
        scrubber.learn([each for each in recording.exchanges if id(each) not in learnt], secrets)
        learnt.update({id(each): each for each in recording.exchanges})  # held, so no id is reused
        return judge(checks, recording, scrubber, heard_until)

    while True:
        heard_until = wall_ms()
        recording, secrets = await session.so_far(deadline), list(session.scribe.secrets)
        judged = await offload(partial(work, recording, secrets, heard_until), owner="captures")
        left_s = (judged.open_until - heard_until) / 1000
        if left_s <= 0 or left_s > deadline.remaining or session.status != "recording":
            return judged
        await deadline.nap(min(left_s, _AGAIN_S))
