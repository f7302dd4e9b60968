"""Each kind of network assertion, judged on the requests of its window."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from podium_actors.automation.capture import checks
from podium_actors.automation.capture.evidence import TOO_COARSE, Finding, Scene
from podium_actors.errors import excerpt
from podium_actors.formats.capture.payloads import (
    ABSENT,
    differences,
    same,
    shown,
    type_of,
    value_at,
)
from podium_actors.formats.redaction import MASK
from podium_actors.formats.traffic.bodies import json_of
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.graphql import operation_name

_NONE_MATCHED = "No request matched, so there was nothing to judge."
_LISTED = 50


def verdict_on(check: checks.Check, scene: Scene) -> Finding:
    return _JUDGES[check.type](check, scene)  # type: ignore[no-any-return]


def _parallelism(check: checks.Parallelism, scene: Scene) -> Finding:
    hits = scene.hits(check.matcher)
    span = hits[-1].started_ms - hits[0].started_ms if hits else 0
    evidence = {
        "count": len(hits),
        "actualSpanMs": round(span, 1),
        "avgGapMs": round(span / max(len(hits) - 1, 1), 1),
        "requests": scene.rows(hits),
    }
    told = f"{len(hits)} requests began within {span:.0f} ms"
    if len(hits) > 1 and abs(span - check.max_window_ms) < scene.grain_ms:
        return Finding("unverifiable", TOO_COARSE, evidence)
    if span > check.max_window_ms:
        return Finding("failed", f"{told}, which is over maxWindowMs.", evidence, final=True)
    if len(hits) < check.min_expected_count:
        return Finding(
            "failed",
            f"Only {len(hits)} of {check.min_expected_count} requests were made.",
            evidence,
        )
    return Finding("passed", f"{told}.", evidence)


def _each_seen(
    matchers: Sequence[checks.Matcher], scene: Scene, keys: tuple[str, str]
) -> tuple[Finding, set[int]]:
    hits = [scene.hits(matcher) for matcher in matchers]
    missing = [m.as_json() for m, found in zip(matchers, hits, strict=True) if not found]
    evidence = {keys[0]: scene.rows(found[0] for found in hits if found), keys[1]: missing}
    told = f"{len(matchers) - len(missing)} of {len(matchers)} expected calls were seen."
    finding = Finding("failed" if missing else "passed", told, evidence, final=not missing)
    return finding, {id(request) for found in hits for request in found}


def _on_screen(check: checks.OnScreen, scene: Scene) -> Finding:
    finding, expected = _each_seen(check.expected_calls, scene, ("matched", "missing"))
    finding.evidence["extras"] = scene.rows(r for r in scene.requests if id(r) not in expected)
    return finding


def _error_handling(check: checks.ErrorHandling, scene: Scene) -> Finding:
    return _each_seen(check.expected_errors, scene, ("errorsFound", "missingErrors"))[0]


def _absent(check: checks.Absent, scene: Scene) -> Finding:
    banned = {id(hit) for matcher in check.forbidden_calls for hit in scene.hits(matcher)}
    evidence = {"violations": scene.rows(r for r in scene.requests if id(r) in banned)}
    told = f"{len(banned)} of the window's {len(scene.requests)} requests were forbidden."
    return Finding("failed" if banned else "passed", told, evidence, final=bool(banned))


def _sequence(check: checks.Order, scene: Scene) -> Finding:
    requests = scene.hits(check.matcher)
    fits = [set(map(id, scene.hits(matcher, requests))) for matcher in check.expected_order]
    reached = 0
    for start in range(len(requests) if check.strict else 1):
        count = 0
        for i in range(start, len(requests)):
            if count < len(fits) and id(requests[i]) in fits[count]:
                count += 1
            elif check.strict:
                break
        reached = max(reached, count)
    named = set().union(*fits)
    order = requests if check.strict else [r for r in requests if id(r) in named]
    evidence: dict[str, Any] = {
        "actualOrder": scene.rows(order),
        "missing": [matcher.as_json() for matcher in check.expected_order[reached:]],
    }
    if reached == len(fits):
        return Finding(
            "passed", f"All {reached} calls came in order.", evidence, final=not check.strict
        )
    told = (
        f"Call {reached} of expectedOrder did not come {'next' if check.strict else 'in its turn'}."
    )
    return Finding("failed", told, evidence | {"firstDeviationIndex": reached})


def _percentile(ordered: Sequence[float], share: float) -> float:
    below, part = divmod((len(ordered) - 1) * share, 1)
    low, high = ordered[int(below)], ordered[min(int(below) + 1, len(ordered) - 1)]
    return round(low + (high - low) * part, 1)


def _performance(check: checks.Performance, scene: Scene) -> Finding:
    if not (hits := scene.hits(check.matcher)):
        return Finding("unverifiable", _NONE_MATCHED, {"count": 0})
    took = sorted(hit.duration_ms for hit in hits if hit.duration_ms is not None)
    total = max(hit.started_ms + (hit.duration_ms or 0) for hit in hits) - hits[0].started_ms
    limit = check.max_individual_ms
    slow = [hit for hit in hits if limit is not None and (hit.duration_ms or 0) > limit]
    evidence = {
        "count": len(hits),
        "totalMs": round(total, 1),
        "unknownDurationCount": len(hits) - len(took),
        "violators": scene.rows(slow),
    }
    shares = {"p50": 0.5, "p95": 0.95, "slowestMs": 1.0} if took else {}
    evidence |= {name: _percentile(took, share) for name, share in shares.items()}
    if slow:
        return Finding(
            "failed", f"{len(slow)} requests took over maxIndividualMs.", evidence, final=True
        )
    most = check.max_total_ms
    if most is not None and len(hits) > 1 and abs(total - most) < scene.grain_ms:
        return Finding("unverifiable", TOO_COARSE, evidence)
    if most is not None and total > most:
        return Finding(
            "failed", f"They took {total:.0f} ms, which is over maxTotalMs.", evidence, final=True
        )
    if len(took) < len(hits):
        return Finding("unverifiable", "How long some of them took is not known.", evidence)
    return Finding("passed", f"{len(hits)} requests were within the limits.", evidence)


def _deduplication(check: checks.Deduplication, scene: Scene) -> Finding:
    if not (hits := scene.hits(check.matcher)):
        return Finding("unverifiable", _NONE_MATCHED, {"duplicates": []})
    groups: defaultdict[str, list[Exchange]] = defaultdict(list)
    for hit in hits:
        name = check.group_by == "operationName" and operation_name(hit)
        # A browser's preflight is no repeat of the call that it asks about.
        groups[name or f"{hit.method} {hit.url}"].append(hit)
    duplicates = [
        {"key": excerpt(scene.url_shown(key), 200), "count": len(group)}
        for key, group in groups.items()
        if len(group) > check.max_duplicates
    ]
    told = f"{len(duplicates)} of {len(groups)} calls came more often than maxDuplicates."
    evidence = {"duplicates": duplicates[:_LISTED], "count": len(hits)}
    return Finding("failed" if duplicates else "passed", told, evidence, final=bool(duplicates))


def _of_response(check: checks.Payload | checks.Sdui, scene: Scene) -> Finding:
    """Of the latest answer that fits."""
    hits = scene.hits(check.matcher or checks.Matcher())
    hits = [h for h in hits if (check.url or "") in h.url and h.status and h.method != "OPTIONS"]
    if not hits:
        told = "No response was captured for it."
        return Finding("failed", told, {"matched": False, "mismatches": [f"$: {told}"]})
    body = hits[-1].response_body
    evidence: dict[str, Any] = {"request": scene.row(hits[-1])}
    if body is None or body.truncated:
        return Finding("unverifiable", "Its body was not captured whole.", evidence)
    actual = json_of(body)
    found: list[tuple[str, object]]
    if actual is None and body.text.strip() != "null":
        found = [("$: the response is not JSON", None)]
    elif isinstance(check, checks.Sdui):
        found, evidence["actual"] = list(differences(check.expected_fields, actual)), actual
    else:
        found = [each for field in check.response_assertions for each in _mismatches(field, actual)]
    lines = [line for line, value in found if not (scene.redacted and MASK in str(value))]
    evidence |= {"matched": not found, "mismatches": [line for line, _ in found][:_LISTED]}
    if found and not lines:
        return Finding("unverifiable", "The journal holds no secret to compare with.", evidence)
    told = f"{len(lines)} mismatches, the first {lines[0]}." if lines else "The response matches."
    return Finding("failed" if lines else "passed", told, evidence, final=True)


def _mismatches(check: checks.FieldCheck, payload: object) -> Iterator[tuple[str, Any]]:
    path, value = check.path, value_at(payload, check.path)
    if value is ABSENT or check.exists is False:
        if (value is ABSENT) != (check.exists is False):
            yield f"{path}: {'is missing' if value is ABSENT else 'should not exist'}", None
        return
    got = f"got {shown(value, path)}"
    if check.equals and not same(check.equals[0], value):
        yield f"{path}: expected {shown(check.equals[0], path)}, {got}", value
    if check.contains is not None and not (
        isinstance(value, str | list) and check.contains in value
    ):
        yield f"{path}: expected to contain {shown(check.contains, path)}, {got}", value
    if check.type and type_of(value) != check.type:
        yield f"{path}: expected type {check.type}, got {type_of(value)}", None
    least = check.min_length
    if least is not None and not (isinstance(value, str | list) and len(value) >= least):
        yield f"{path}: expected a length of at least {least}, {got}", value


_JUDGES: dict[str, Any] = {
    "parallelism": _parallelism,
    "on_screen": _on_screen,
    "absent": _absent,
    "sequence": _sequence,
    "performance": _performance,
    "payload": _of_response,
    "sdui": _of_response,
    "deduplication": _deduplication,
    "error_handling": _error_handling,
}
