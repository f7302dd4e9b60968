"""A recording in order: each action once, with the requests that it set off."""

import bisect
import hashlib
from dataclasses import dataclass, field

import msgspec

from podium_actors.formats.capture.records import Interaction, Recording
from podium_actors.formats.capture.tracked import is_tracking
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.urls import path_of

WINDOW_MS = 3000
_TRUST = {"inferred": 0, "tracked": 1, "dispatched": 2}
_KINDS = {
    "inputText": "type",
    **dict.fromkeys(("scroll", "scrollUntilVisible", "swipeUntilVisible"), "swipe"),
}


@dataclass
class Step:
    did: Interaction
    requests: list[Exchange] = field(default_factory=list)


@dataclass(frozen=True)
class Journey:
    steps: list[Step]
    flows: dict[int, Interaction]
    requests: list[Exchange]  # by their start, without the app's reports about itself
    owners: list[int | None]  # of each request, the index of its step

    @property
    def fingerprint(self) -> str:
        steps = "→".join(map(_signature, self.steps))
        return hashlib.sha256(steps.encode(errors="replace")).hexdigest()[:12]

    @property
    def preview(self) -> str:
        return " → ".join(map(_signature, self.steps))


def _signature(step: Step) -> str:
    endpoints = sorted(f"{request.method}:{path_of(request.url)}" for request in step.requests)
    target = step.did.target
    return f"{step.did.action}|{(target and target.name) or '_'}|{','.join(endpoints)}"


def journey_of(recording: Recording) -> Journey:
    done = sorted(recording.interactions, key=lambda did: did.at)
    flows = {did.flow: did for did in done if did.action == "flow"}
    seen = [did for did in done if did.action != "flow" or "opaque" in did.options]
    steps = [Step(did) for did in _once_each(seen)]
    paths, starts = recording.opening.track_paths, [step.did.at for step in steps]
    requests = [exchange for exchange in recording.exchanges if not is_tracking(exchange, paths)]
    requests.sort(key=lambda exchange: exchange.started_ms)
    owners: list[int | None] = []
    for request in requests:
        i = bisect.bisect_right(starts, request.started_ms) - 1
        owned = i >= 0 and request.started_ms - starts[i] <= steps[i].did.lasted + WINDOW_MS
        owners.append(i if owned else None)
        if owned:
            steps[i].requests.append(request)
    return Journey(steps, flows, requests, owners)


def _once_each(done: list[Interaction]) -> list[Interaction]:
    """One action can be sent, reported by the app and seen on the screen. The surest is kept."""
    kept: list[Interaction] = []
    told: list[set[str]] = []  # by which sources each has been
    for did in done:
        last = kept[-1] if kept else None
        if last and _goes_on_typing(last, did):
            kept[-1] = msgspec.structs.replace(
                did, at=last.at, lasted=did.at + did.lasted - last.at
            )
            continue
        for i in range(len(kept) - 1, max(len(kept) - 4, -1), -1):
            if did.source not in told[i] and _may_be_one(kept[i], did):
                told[i].add(did.source)
                if _TRUST[did.source] > _TRUST[kept[i].source]:
                    kept[i] = msgspec.structs.replace(did, at=kept[i].at)
                break
        else:
            kept.append(did)
            told.append({did.source})
    return kept


def _goes_on_typing(last: Interaction, did: Interaction) -> bool:
    same = (last.action, last.source, last.target) == (did.action, did.source, did.target)
    return same and did.action == "type" and did.source != "dispatched"


def _may_be_one(first: Interaction, second: Interaction) -> bool:
    if _KINDS.get(first.action, first.action) != _KINDS.get(second.action, second.action):
        return False
    if second.at - first.at > first.lasted + WINDOW_MS:
        return False
    if {first.source, second.source} == {"inferred", "dispatched"}:
        return False  # the screen is not watched while we act
    if first.action == "tap" and "inferred" in (first.source, second.source):
        return True  # its target is a guess
    one, other = (set(did.target.words) if did.target else set() for did in (first, second))
    return not one or not other or bool(one & other)
