"""From our steps to a Maestro flow that sends the same touches."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import yaml

from podium_actors.automation import steps as ours
from podium_actors.automation.acting.gestures import ACROSS_THE_CENTRE
from podium_actors.automation.acting.scrolling import SWIPE_MS
from podium_actors.automation.app_steps import LaunchStep, OpenUrlStep, StopStep
from podium_actors.automation.basic_steps import PauseStep, ScreenshotStep, Step, WaitForStep
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.conditions.happenings import SetStep
from podium_actors.formats.maestro_text import Command, input_text
from podium_actors.ui.select.maestro import as_literal
from podium_actors.ui.select.patterns import is_plain
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.targets import Query, parse_target

_WHOLE_FIELD = 1000  # characters: Maestro has no command that empties one
_AGAINST = {"up": "DOWN", "down": "UP", "left": "RIGHT", "right": "LEFT"}
_SWITCH = {True: "enabled", False: "disabled"}
_ANSWERS = {"grant": "allow", "revoke": "deny", "reset": "unset"}
_LIKE_AN_ID = re.compile(r"[a-z][\w.:/-]*")


class Doubt(str):
    """Why the commands that follow may not do the same everywhere."""

    __slots__ = ()


class _NoEquivalentError(Exception):
    pass


class _Dumper(yaml.SafeDumper):
    pass


def _quoted(dumper: _Dumper, text: str) -> yaml.ScalarNode:
    """Maestro's parser and ours disagree on what an unquoted scalar may be, but not on a word."""
    style = None if re.fullmatch(r"[A-Za-z]{2,}[\w.]*", text, re.ASCII) else '"'
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


_Dumper.add_representer(str, _quoted)


@dataclass(frozen=True)
class Exported:
    yaml: str
    warnings: list[str]
    lossy_steps: int


def export(app_id: str, steps: Sequence[Step | OwnStep]) -> Exported:
    # Left to itself, launchApp would restart the app and grant it every permission.
    parts = [header(app_id)]
    if not (steps and isinstance(steps[0], LaunchStep | StopStep)):
        parts.append(_dump([{"launchApp": {"stopApp": False, "permissions": {}}}]))
    warnings, lossy = [], set()
    for i, step in enumerate(steps):
        for piece in commands_for(step, i):
            if isinstance(piece, Doubt):
                warnings.append(f"Step {i} ({step.action}): {piece}.")
                lossy.add(i)
            parts.append(written(piece))
    return Exported("".join(parts), warnings, len(lossy))


def commands_for(step: Step | OwnStep, i: int) -> list[Command]:
    pieces: list[Command] = []
    try:
        pieces.extend(_commands(step, i))
    except _NoEquivalentError as error:
        pieces += stop_at(i, f"Maestro has no {error}")
    return pieces


def stop_at(i: int, why: str) -> list[Command]:
    """A flow that went on without a step would do something else, and might pass."""
    stop = {"assertTrue": {"condition": "false", "label": f"Write step {i} by hand"}}
    return [Doubt(f"{why}, so the flow stops here"), stop]


def header(app_id: str) -> str:
    return _dump({"appId": app_id}) + "---\n"


def written(piece: Command) -> str:
    return f"# TODO[unstable] {piece}\n" if isinstance(piece, Doubt) else _dump([piece])


def _dump(value: object) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=2**20)


def _commands(step: Step | OwnStep, i: int) -> Iterator[Command]:
    match step:
        case ours.Touch():
            yield from _touch(step)
        case ours.Entry():
            yield from _entry(step)
        case ours.Press():
            yield from _press(step)
        case ours.Drag():
            yield from _drag(step)
        case ours.Look():
            yield from _look(step)
        case PauseStep():
            yield from _pause(step.ms)
        case ScreenshotStep():
            name = re.sub(r"\.\w+\Z", "", step.save_to or f"step-{i}.png")
            yield {"takeScreenshot": name.replace("${", "$_{")}
        case SetStep():
            yield from _setting(step)
        case _:
            yield _own(step)
    if isinstance(step, ours.Watched) and step.expect:
        yield from _doubts_about(Selector(target=step.expect))
        yield {"assertVisible": _selector(Selector(target=step.expect))}


def _own(step: OwnStep) -> Command:
    match step:
        case LaunchStep():
            app = {"appId": step.bundle_id, "stopApp": step.restart, "permissions": {}}
            return {"launchApp": app}
        case StopStep():
            return {"stopApp": step.bundle_id}
        case OpenUrlStep():
            return {"openLink": step.url.replace("${", "$%7B")}
    raise _NoEquivalentError(f"command for {step.action}")


def _setting(step: SetStep) -> Iterator[Command]:
    given = step.model_dump(by_alias=True, exclude_defaults=True, exclude={"action", "bundle_id"})
    if others := given.keys() - {"appearance", "airplane", "permissions"}:
        raise _NoEquivalentError(f"command to set {min(others)}")
    if step.appearance:
        yield {"setDarkMode": _SWITCH[step.appearance == "dark"]}
    if step.airplane is not None:
        yield {"setAirplaneMode": _SWITCH[step.airplane]}
    if step.permissions:
        app = {"appId": step.bundle_id} if step.bundle_id else {}
        answers = {name: _ANSWERS[change] for name, change in step.permissions.items()}
        yield {"setPermissions": {**app, "permissions": answers}}


def _touch(step: ours.Touch) -> Iterator[Command]:
    name = "longPressOn" if step.long else "doubleTapOn" if step.double else "tapOn"
    if step.long and step.long_duration_ms not in (None, 3000):
        yield Doubt("Maestro always holds for 3 s")
    if step.x is not None and step.y is not None:
        yield Doubt("a point holds only on a screen of the same size")
        yield {name: {"point": f"{round(step.x)},{round(step.y)}"}}
    else:
        yield from _reaching(step, step.selector, name)


def _reaching(step: ours.Aimed, selector: Selector, name: str) -> Iterator[Command]:
    yield from _doubts_about(selector)
    if step.scroll:
        yield {"scrollUntilVisible": {"element": _selector(selector)}}
    yield {name: _selector(selector)}


def _entry(step: ours.Entry) -> Iterator[Command]:
    if step.selector:
        yield from _reaching(step, step.selector, "tapOn")
    if step.clear:
        yield {"eraseText": _WHOLE_FIELD}
    yield from input_text(step.text)
    if step.submit:
        yield {"pressKey": "Enter"}


def _press(step: ours.Press) -> Iterator[Command]:
    if step.key == "back":
        yield Doubt("Maestro goes back only on Android")
    yield "hideKeyboard" if step.key == "hide" else {"pressKey": step.key.title()}


def _drag(step: ours.Drag) -> Iterator[Command]:
    if step.until:
        sought = _selector(Selector(target=step.until))
        yield {"scrollUntilVisible": {"element": sought, "direction": _AGAINST[step.direction]}}
        return
    # Maestro's own path for a direction is not ours.
    path = [str(place) for place in ACROSS_THE_CENTRE[step.direction]]
    if None not in step.path:
        yield Doubt("its points hold only on a screen of the same size")
        path = [str(round(p)) if isinstance(p, float | int) else str(p) for p in step.path]
    start, end = ",".join(path[:2]), ",".join(path[2:])
    yield {"swipe": {"start": start, "end": end, "duration": step.duration_ms or SWIPE_MS}}


def _look(step: ours.Look) -> Iterator[Command]:
    yield from _doubts_about(step.subject)
    sought, absent = _selector(step.subject), isinstance(step, ours.Absence)
    if isinstance(step, WaitForStep) or "timeout_ms" in step.model_fields_set:
        key = "notVisible" if absent else "visible"
        yield {"extendedWaitUntil": {key: sought, "timeout": step.timeout_ms}}
    else:
        yield {"assertNotVisible" if absent else "assertVisible": sought}


def _pause(ms: int) -> Iterator[Command]:
    """Maestro has no pause, but waits out its time for what never comes."""
    wait = {"visible": {"id": "never-shown"}, "timeout": ms, "optional": True}
    yield {"extendedWaitUntil": {**wait, "label": f"Pause for {ms} ms"}}


def _doubts_about(selector: Selector) -> Iterator[Command]:
    if selector.text and not selector.contains and not is_plain(selector.text):
        yield Doubt("its text may be a regular expression, which Maestro reads as Java's")
    if target := selector.target and parse_target(selector.target):
        if target.relation:
            yield Doubt(f"Maestro has only a looser form of @{target.relation}")
        if not target.form and _LIKE_AN_ID.fullmatch(target.value):
            yield Doubt("its target was taken for a text, but may be an id")
    if selector.index:
        yield Doubt("Maestro counts matches from the top of the screen, not of the tree")


def _selector(selector: Selector) -> str | Mapping[str, object]:
    if selector.ref is not None or selector.semantic_id:
        raise _NoEquivalentError("ref or semanticId")
    keys = _target(parse_target(selector.target)) if selector.target else {}
    if selector.text and selector.contains:
        keys["text"] = f".*{as_literal(selector.text)}.*"
    elif selector.text:
        # Maestro too tries the text as it stands, so what may be either can stay.
        plain = is_plain(selector.text) or "${" in selector.text
        keys["text"] = as_literal(selector.text) if plain else selector.text
    if selector.id:
        keys["id"] = as_literal(selector.id)
    if selector.index is not None:
        keys["index"] = selector.index
    return str(keys["text"]) if list(keys) == ["text"] else keys


def _target(target: Query) -> dict[str, object]:
    if target.form in ("kind", "screen"):
        raise _NoEquivalentError(f"{target.form}: selector")
    keys: dict[str, object] = {"id" if target.form == "id" else "text": as_literal(target.value)}
    if target.anchor is None:
        return keys
    anchor = _target(target.anchor)
    related: dict[str, dict[str, object]] = {
        "below": {"below": anchor},
        "above": {"above": anchor, "index": -1},  # the lowest is the nearest
        "inside": {"childOf": anchor},
        "containing": {"containsDescendants": [anchor]},
        "beside": {"childOf": {"containsChild": anchor}},
    }
    return keys | related[target.relation]
