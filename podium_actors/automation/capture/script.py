"""A journey as a Maestro flow."""

import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from podium_actors.automation.capture.forms import is_yaml
from podium_actors.automation.flow.maestro.export import (
    Doubt,
    commands_for,
    header,
    stop_at,
    written,
)
from podium_actors.automation.vocabulary import AnyStep
from podium_actors.errors import excerpt
from podium_actors.formats.capture.journey import Journey
from podium_actors.formats.capture.records import Interaction, Opening, Target
from podium_actors.formats.maestro_text import Command
from podium_actors.formats.redaction import MASK
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.urls import path_of
from podium_actors.ui.inference import is_transient

MARK = "# Recorded by podium-actors"
_LISTED = 20  # requests above one step
_STAND_IN = "VARIABLE"
_STARTS = ("launch", "restart")
_STEP: TypeAdapter[Any] = TypeAdapter(AnyStep)


@dataclass(frozen=True)
class Script:
    yaml: str
    warnings: list[str]
    variables: list[str]


def script_of(
    opening: Opening, journey: Journey, folder: Path, conditions: Sequence[str]
) -> Script:
    """`folder` is where it will be saved."""
    parts, warnings = [_comment(f"{MARK[2:]} {opening.name}"), header(opening.app_id)], []
    # Left to itself, launchApp grants the permission whose dialog the journey answers.
    asked = any("system" in step.did.options for step in journey.steps)
    launch: Command = {"launchApp": {"permissions": {}}} if asked else "launchApp"
    first = journey.steps[0].did if journey.steps else None
    launches = first and first.action in _STARTS and first.text == opening.app_id
    if not (launches and first and not _rerun(journey.flows.get(first.flow))):
        parts.append(written(launch))
        launches = False
    included: set[int] = set()
    variables: dict[str, None] = {}
    pieces: list[Command]
    for i, step in enumerate(journey.steps):
        did, flow = step.did, journey.flows.get(step.did.flow)
        parts += map(_comment, _request_lines(step.requests))
        if flow and _rerun(flow):
            pieces = [] if did.flow in included else [{"runFlow": _relative(flow.path, folder)}]
            included.add(did.flow)
        else:
            pieces = [launch] if launches and not i else list(_pieces(did, i))
        variables |= {did.variable: None} if did.variable and did.flow not in included else {}
        warnings += [f"Step {i} ({did.action}): {p}." for p in pieces if isinstance(p, Doubt)]
        parts += [_comment(f"WARNING: {p}") if isinstance(p, Doubt) else written(p) for p in pieces]
    parts += [_comment(f"TODO: {condition}") for condition in conditions]
    return Script("".join(parts), warnings, list(variables))


def _rerun(flow: Interaction | None) -> bool:
    """Any other flow is written out as the steps that it made."""
    return bool(flow and is_yaml(flow.path) and "failed" not in flow.options)


def _relative(path: str, folder: Path) -> str:
    try:
        return Path(os.path.relpath(path, folder)).as_posix()
    except ValueError:  # on another drive
        return path


def _comment(text: str) -> str:
    return f"# {excerpt(''.join(c if c.isprintable() else ' ' for c in text), 500)}\n"


def _request_lines(requests: Sequence[Exchange]) -> Iterator[str]:
    for request in requests[:_LISTED]:
        yield f"{request.method} {path_of(request.url)} → {request.status or 'no answer'}"
    if len(requests) > _LISTED:
        yield f"and {len(requests) - _LISTED} more requests"


def _pieces(did: Interaction, i: int) -> Iterator[Command]:
    if did.doubt:
        yield Doubt(
            f"a guess from the screen: {did.doubt}" if did.source == "inferred" else did.doubt
        )
    target = did.target
    if did.action.startswith("assert") and (not target or target.query.startswith("screen:")):
        yield Doubt(
            f"Maestro cannot check a screen's name ({target.query if target else did.text})"
        )
        return
    if target and MASK in target.text + target.query + target.pattern:
        yield from stop_at(i, "its selector held a secret")
        return
    yield from _doubts(target) if target else ()
    if did.action == "flow":
        yield from stop_at(i, "the steps of a flow that Maestro ran were not seen")
    elif did.action == "clearState":
        yield {"clearState": did.text}
    elif did.variable and did.action not in ("type", "inputText"):
        yield {"openLink": f"${{{did.variable}}}"}
    else:
        try:
            commands = [
                c for keys in _steps(did) for c in commands_for(_STEP.validate_python(keys), i)
            ]
        except ValidationError:
            commands = stop_at(i, "what was recorded of it is not enough")
        secret = {"inputText": f"${{{did.variable}}}"}
        yield from (
            secret if did.variable and c == {"inputText": _STAND_IN} else c for c in commands
        )


def _doubts(target: Target) -> Iterator[Doubt]:
    word = target.id or target.text or target.pattern
    if is_transient(word):
        yield Doubt("its selector names something transient")
    if word and not target.id:
        yield Doubt("its selector is text only, which changes with the language")
    if 0 < len(word) <= 2:
        yield Doubt("its selector has two characters or fewer")
    if word.replace(".", "").replace(",", "").isdecimal():
        yield Doubt("its selector is a number")


def _literal(form: str, text: str) -> str:
    return f"{form}:{json.dumps(text, ensure_ascii=False)}"


def _selector(target: Target) -> dict[str, Any]:
    if target.point:
        return {"x": target.point[0], "y": target.point[1]}
    keys = {
        "target": _literal("text", target.text) if target.text else target.query or None,
        "id": target.id or None,
        "text": target.pattern or None,
        "index": target.index,
    }
    return keys | ({"contains": True} if target.contains else {})


def _steps(did: Interaction) -> Iterator[dict[str, Any]]:
    """In the vocabulary that the exporter takes."""
    target, flags = did.target, {name: True for name in did.options if name != "system"}
    selector = _selector(target) if target else {}
    match did.action:
        case "tap":
            yield {"action": "tap", **selector, **flags}
        case "type" | "inputText":
            if target:
                yield {"action": "tap", **selector}
            yield {"action": "type", "text": _STAND_IN if did.variable else did.text, **flags}
        case "key" | "back":
            yield {"action": "key", "key": did.text or "back"}
        case "assertVisible" | "assertNotVisible":
            yield {"action": did.action, **selector, "index": None}
        case "launch" | "restart":
            yield {"action": "launch", "bundleId": did.text, "restart": did.action == "restart"}
        case "terminate":
            yield {"action": "terminate", "bundleId": did.text}
        case "openUrl":
            yield {"action": "openUrl", "url": did.text}
        case _:
            yield {"action": "swipe", "direction": did.text, **_way(did)}


def _way(did: Interaction) -> dict[str, Any]:
    target = did.target
    if target and did.action.endswith("UntilVisible") and not target.point:
        by_id = target.id and not target.text
        named = _literal("id", target.id) if by_id else _literal("text", target.text or target.name)
        return {"until": target.query or named}
    return dict(zip(("startX", "startY", "endX", "endY"), map(int, did.stroke), strict=False))
