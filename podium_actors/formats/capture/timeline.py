"""`timeline.json`, and the same facts for a session that is still running."""

from collections import Counter
from itertools import groupby, pairwise
from typing import Any

import msgspec

from podium_actors.formats.capture.journey import Journey, Step
from podium_actors.formats.capture.records import Interaction, Poll, Recording
from podium_actors.formats.traffic.exchange import Exchange, iso

VERSION = 1
Keys = dict[str, Any]


def interaction_keys(index: int, step: Step) -> Keys:
    did = step.did
    keys = {
        "index": index,
        "timestamp": iso(did.at),
        "source": did.source,
        "actionType": did.action,
        "target": did.target and msgspec.to_builtins(did.target),
        "text": f"${{{did.variable}}}" if did.variable else did.text or None,
        "requests": len(step.requests) or None,
        "doubt": did.doubt or None,
    }
    return {key: value for key, value in keys.items() if value is not None}


def request_keys(exchange: Exchange) -> Keys:
    """The caller redacts the URL."""
    took = exchange.duration_ms
    keys = {
        "timestamp": iso(exchange.started_ms),
        "method": exchange.method,
        "url": exchange.url,
        "statusCode": exchange.status,
        "durationMs": None if took is None else round(took, 1),
        "error": exchange.error,
    }
    return {key: value for key, value in keys.items() if value is not None}


def poll_keys(poll: Poll) -> Keys:
    return {"timestamp": iso(poll.at), "result": poll.result, "durationMs": poll.took}


def poll_counts(recording: Recording, journey: Journey) -> Keys:
    results = Counter(poll.result for poll in recording.polls)
    polls = results.total() - results["paused"]
    return {
        "pollCount": polls,
        "successCount": polls - results["error"],
        "errorCount": results["error"],
        "inferredCount": sum(step.did.source == "inferred" for step in journey.steps),
    }


def coverage(recording: Recording, journey: Journey, until: float) -> Keys:
    unmatched = journey.owners.count(None)
    return {
        "totalInteractions": len(journey.steps),
        "bySource": dict(Counter(step.did.source for step in journey.steps)),
        "totalNetworkEvents": len(journey.requests),
        "matchedNetworkEvents": len(journey.requests) - unmatched,
        "unmatchedNetworkEvents": unmatched,
        "gaps": _gaps(recording, until),
    }


def _gaps(recording: Recording, until: float) -> list[Keys]:
    """When a hand may have gone unseen. A pause for our own actions is not one."""

    def gap(reason: str, start: float, end: float) -> Keys:
        return {
            "reason": reason,
            "from": iso(start),
            "to": iso(end),
            "durationMs": round(end - start),
        }

    opening, polls = recording.opening, recording.polls
    if not polls:
        return [gap("no_polls", opening.at, until)]
    gaps = [
        gap("poll_starvation", one.at, other.at)
        for one, other in pairwise(polls)
        if one.result != "paused" and other.at - one.at > 2 * opening.poll_ms
    ]
    for failed, run in groupby(polls, lambda poll: poll.result == "error"):
        if failed and (errors := list(run)):
            gaps.append(gap("poll_errors", errors[0].at, errors[-1].at + errors[-1].took))
    return sorted(gaps, key=lambda keys: keys["from"])


def _flow_keys(flow: Interaction) -> Keys:
    return {
        "timestamp": iso(flow.at),
        "flowName": flow.text,
        "flowPath": flow.path or None,
        "durationMs": round(flow.lasted),
        "succeeded": "failed" not in flow.options,
    }


def flow_executions(journey: Journey) -> list[Keys]:
    return [_flow_keys(flow) for flow in journey.flows.values()]


def timeline_of(recording: Recording, journey: Journey) -> Keys:
    opening, ended = recording.opening, recording.ended_at
    entries = [{"type": "lifecycle", "timestamp": iso(opening.at), "event": "recording"}]
    entries += ({"type": "poll", **poll_keys(poll)} for poll in recording.polls)
    entries += ({"type": "flow", **keys} for keys in flow_executions(journey))
    for i, step in enumerate(journey.steps):
        keys = interaction_keys(i, step)
        entries.append({"type": "interaction", **keys})
        if step.requests:
            ids = [request.id for request in step.requests]
            keys = {"timestamp": keys["timestamp"], "interactionIndex": i, "requestIds": ids}
            entries.append({"type": "correlation", **keys})
    entries += ({"type": "network", "id": r.id, **request_keys(r)} for r in journey.requests)
    entries += (
        {"type": "lifecycle", "timestamp": iso(change.at), "event": change.status}
        for change in recording.lifecycle
    )
    return {
        "version": VERSION,
        "sessionId": opening.id,
        "sessionName": opening.name or None,
        "appBundleId": opening.app_id,
        "platform": opening.platform,
        "udid": opening.udid,
        "traffic": opening.traffic,
        "startedAt": iso(opening.at),
        "stoppedAt": iso(ended),
        "entries": sorted(entries, key=lambda entry: entry["timestamp"]),
        "coverage": {**coverage(recording, journey, ended), "missedTraffic": recording.gaps},
    }
