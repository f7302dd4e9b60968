"""The forms in which a flow and its commands may be written."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from podium_actors.automation.flow.maestro.checking import SEE_THE_SHEET
from podium_actors.automation.flow.maestro.command import Command, is_on
from podium_actors.automation.flow.maestro.table import COMMANDS
from podium_actors.automation.flow.stage import strings_in
from podium_actors.errors import excerpt
from podium_actors.formats.user_text import MistakeError, closest
from podium_actors.formats.user_yaml import Document, Items, Map, retyped
from podium_actors.ui.select.maestro import Written
from podium_actors.ui.text import one_line, quoted

_ACTIONS = ("back", "hideKeyboard", "scroll", "clearKeychain", "pasteText")
_SELECTOR_KEYS = ("element", "from", "visible", "notVisible")
_TITLE_KEYS = ("text", "id", "point", "file", "key", "direction", "appId", *_SELECTOR_KEYS)
_HOLD_SECRETS = ("inputText", "setClipboard")


@dataclass(frozen=True)
class Place:
    file: str
    folder: Path
    app_id: str | None = None
    line: int = 1
    includers: tuple[str, ...] = ()
    depth: int = 0

    def __str__(self) -> str:
        return f"{Path(self.file).name}:{self.line}"

    def mistake(self, problem: str, fix: str = SEE_THE_SHEET) -> MistakeError:
        return MistakeError(self.file, self.line, problem, fix)


def two_parts(documents: Sequence[Document], place: Place) -> tuple[Document, Document]:
    """The header, which we do not insist on, and the commands."""
    if documents and isinstance(documents[0].value, Items):
        documents = [Document(Map(), 1), *documents]
    if not documents or not isinstance(documents[0].value, Map):
        raise place.mistake("this is not a flow.", "Write appId: <id>, a line ---, then commands.")
    if len(documents) > 2:
        at = replace(place, line=documents[2].line)
        raise at.mistake("another part begins after the commands.", "Remove the --- above it.")
    if len(documents) == 1 or not isinstance(documents[1].value, Items):
        raise replace(place, line=documents[-1].line).mistake(
            "no list of commands follows the header.",
            'Put a line --- after the header, and begin each command with "- ".',
        )
    return documents[0], documents[1]


def named(item: object, place: Place) -> tuple[str, object]:
    if isinstance(item, Map) and len(item) > 1:
        name, stray = list(item)[:2]
        fix = 'Begin it with "- ".' if stray in COMMANDS else f"Indent it further than {name[:40]}."
        at = replace(place, line=item.lines[stray])
        raise at.mistake(f"{excerpt(stray, 40)} stands beside {excerpt(name, 40)}.", fix)
    if not item or not isinstance(item, str | Map):
        raise place.mistake("this item is not a command.")
    name, given = (item, None) if isinstance(item, str) else next(iter(item.items()))
    if name == "action":
        if given not in _ACTIONS:
            raise place.mistake("that is not an action.", f"Use one of {', '.join(_ACTIONS)}.")
        return str(given), None
    if name in ("hide keyboard", "hidekeyboard"):
        return "hideKeyboard", given
    if name not in COMMANDS:
        word = re.split(r"\W", name)[0]
        if word in COMMANDS:
            raise place.mistake(f"{word} lacks its colon or space.", f'Write "{word}: ...".')
        if (meant := closest(word, COMMANDS)) or word != name:
            fix = f"Did you mean {meant}?" if meant else SEE_THE_SHEET
            raise place.mistake(f"{quoted(word, 40)} is not a command.", fix)
    return name, given


def in_full(model: type[Written], name: str, given: object, place: Place) -> Map:
    full = Map()
    if isinstance(given, Map):
        full.update(retyped(given) if issubclass(model, Command) and model.ours else given)
        full.lines.update(given.lines)
    elif given is not None and model.short:
        full[model.short] = given
    elif given is not None:
        raise place.mistake(f"{name} takes no value beside it, only keys indented below it.")
    if issubclass(model, Command) and model.on_app and not full.get("appId"):
        full["appId"] = full.pop("url", None) or place.app_id
        if not full["appId"]:
            raise place.mistake(f"{name} does not know the app.", "Put appId: <id> in the header.")
    if isinstance(arguments := full.get("arguments"), Map):  # the app tells 1 from "1"
        full["arguments"] = retyped(arguments)
    return full


def css_in(given: object) -> Iterator[str]:
    if isinstance(given, dict):
        yield from ["a css selector"] if "css" in given else []
        given = [value for key, value in given.items() if key not in ("env", "arguments")]
    for part in given if isinstance(given, list) else ():
        yield from css_in(part)


def is_optional(given: Mapping[str, Any]) -> bool:
    holders = [given, *(given.get(key) for key in _SELECTOR_KEYS)]
    return any(is_on(holder.get("optional")) for holder in holders if isinstance(holder, dict))


def title_of(name: str, given: Mapping[str, Any]) -> str:
    if isinstance(label := given.get("label"), str):
        return one_line(label, 80)
    subject = next(strings_in([given.get(key) for key in _TITLE_KEYS]), None)
    return name if subject is None or name in _HOLD_SECRETS else f"{name} {one_line(subject, 60)}"
