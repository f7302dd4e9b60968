"""A snapshot as lines of text, and the difference between two.

A line is `[ref] kind states: texts`. All that we say comes before the colon, so the screen's own
text needs no quotes and cannot pass for a state.
"""

import itertools
import re
from collections.abc import Iterator

import msgspec

from podium_actors.ui.screen import LayerKind
from podium_actors.ui.snapshot.outline import Item
from podium_actors.ui.snapshot.refs import Snapshot
from podium_actors.ui.text import mentions, one_line, quoted, tidy

TEXT_LIMIT = 600
FILTERED_TEXT_LIMIT = 1500  # asking for one line is how to read the rest of it
_CHANGED_TEXT_LIMIT = 48
_MAX_DEPTH = 4
_MAX_LISTED_REFS = 40
_ACTIVITY = re.compile(r"[\w.]+/[\w.$]+")
_BARE_ID = re.compile(r"[\w./-]{1,60}")


class Style(msgspec.Struct, frozen=True):
    frames: bool = False
    text_limit: int = TEXT_LIMIT
    places: bool = True


def header(snapshot: Snapshot, name: str) -> str:
    screen = snapshot.outline.screen
    notes = {
        LayerKind.SYSTEM_DIALOG: " system-dialog",
        LayerKind.DIALOG: " dialog",
        LayerKind.KEYBOARD: " keyboard",
    }
    shown = "".join(note for kind, note in notes.items() if screen.top(kind))
    short = name.rpartition(".")[2] if _ACTIVITY.fullmatch(name) else name
    return f"SCREEN {quoted(short) + ' ' if short else ''}#{screen.digest[:4]}{shown}"


def lines(snapshot: Snapshot, *, frames: bool = False, only: str | None = None) -> list[str]:
    """Without the header. `only` keeps the lines that hold it, and their refs."""
    style = Style(frames, FILTERED_TEXT_LIMIT if only else TEXT_LIMIT)
    drawn = snapshot.outline
    items = [(ref, item) for ref, item in snapshot.items.items() if not only or _holds(item, only)]
    found = list(_folded(items, style))
    if only:
        found.append(f"({len(items)} of {len(drawn.items)} lines match)")
    counts = {"above": drawn.above, "below": drawn.below, "behind the dialog": drawn.behind_dialog}
    if unseen := ", ".join(f"{count} {where}" for where, count in counts.items() if count):
        found.append(f"(out of view: {unseen})")
    return found


def changes(before: Snapshot, after: Snapshot) -> list[str]:
    """`+` came, `-` went, and `~` is what changed in place. Merely moving is no change."""
    style, brief = Style(), Style(text_limit=_CHANGED_TEXT_LIMIT)
    anywhere = Style(text_limit=FILTERED_TEXT_LIMIT, places=False)
    gone = {ref: item for ref, item in before.items.items() if ref not in after.items}
    vacated = {_slot(item): ref for ref, item in gone.items()}
    found = []
    for ref, item in after.items.items():
        if old := before.items.get(ref):
            if (old.element.value, _content(old, anywhere)) != (
                item.element.value,
                _content(item, anywhere),
            ):
                found.append(
                    f"~ [{ref}]{_content(item, brief if old.texts == item.texts else style)}"
                )
        elif (replaced := vacated.pop(_slot(item), None)) is not None:
            del gone[replaced]
            found.append(f"~ [{ref}] was [{replaced}]{_content(item, style)}")
        else:
            found.append(f"+ [{ref}]{_content(item, style)}")
    found += [f"- [{ref}]{_content(item, brief)}" for ref, item in gone.items()]
    was_up, is_up = (bool(s.outline.screen.top(LayerKind.KEYBOARD)) for s in (before, after))
    return found if was_up == is_up else [f"{'+' if is_up else '-'} keyboard", *found]


def _slot(item: Item) -> tuple[object, ...]:
    rect = item.element.rect
    return item.word, item.element.identifier, item.row[:1], rect.top, rect.bottom


def _holds(item: Item, wanted: str) -> bool:
    """A row's own controls come with it."""
    element, row = item.element, item.row[:1] if item.depth else ()
    return mentions((*item.texts, *row, element.value, element.identifier, item.word), wanted)


def _folded(items: list[tuple[int, Item]], style: Style) -> Iterator[str]:
    def look(entry: tuple[int, Item]) -> tuple[int, str]:
        return min(entry[1].depth, _MAX_DEPTH), _content(entry[1], style)

    for (depth, content), run in itertools.groupby(items, key=look):
        refs = [ref for ref, _ in run]
        if len(refs) > 2 and refs == list(range(refs[0], refs[-1] + 1)):
            numbers = f"[{refs[0]}]..[{refs[-1]}]"
        else:
            numbers = "".join(f"[{ref}]" for ref in refs[:_MAX_LISTED_REFS])
        count = f" x{len(refs)}" if len(refs) > 1 else ""
        yield f"{' ' * depth}{numbers}{count}{content}"


def _content(item: Item, style: Style) -> str:
    """All of a line that follows its ref."""
    element, rect = item.element, item.element.rect
    parts = [] if item.word == "text" else [item.word]
    worded = any(map(tidy, item.texts)) or item.word == "text"  # an icon's glyph says nothing
    if (name := element.short_id) and (style.frames or not worded):
        parts.append(f"id={name if _BARE_ID.fullmatch(name) else quoted(name)}")
    if style.frames:
        parts.append(f"{rect.left},{rect.top} {rect.width}x{rect.height}")
    elif style.places and not (worded or name or item.word in ("list", "progress")):
        parts.append(f"@{rect.center.x},{rect.center.y}")  # nothing else tells what it is
    if item.word == "input" and element.value:
        parts.append(f"value={quoted(element.value, max(style.text_limit, 100))}")
    states = {
        "filled": item.word == "password" and element.value,
        "on": element.checked,
        "off": element.checked is False,
        "selected": item.selected,
        "focused": element.focused and item.word in ("input", "password"),
        "disabled": not element.enabled,
        "covered": item.covered,
    }
    parts += [state for state, holds in states.items() if holds]
    shown = item.texts[:1] if style.text_limit == _CHANGED_TEXT_LIMIT else item.texts
    texts = " | ".join(one_line(text, style.text_limit) for text in shown)
    return "".join(f" {part}" for part in parts) + (f": {texts}" if texts else "")
