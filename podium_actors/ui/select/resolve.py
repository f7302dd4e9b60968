"""From a selector to exactly one element, or to the reason why not."""

import difflib
from collections.abc import Sequence

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.reach import describe_dialog, in_view
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.select.ladder import Found
from podium_actors.ui.select.relations import innermost
from podium_actors.ui.select.selector import Selector
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.text import fold, quoted

MAX_CANDIDATES = 10
_LADDER_CANDIDATES = 3
_PICK_ONE = "Pass the index of one of the candidates, or a narrower selector."


def resolve(screen: Screen, selector: Selector, found: Found | None = None) -> Element:
    """Never the first of several."""
    found = found or selector.find(screen)
    matches = found.elements
    if selector.index is not None and selector.index < len(matches):
        return matches[selector.index]
    if found.near:
        raise PodiumError(
            Code.AMBIGUOUS,
            f"Nothing fits {selector} well enough, so nothing was done.",
            "Give the semanticId of one of the candidates as the target.",
            candidates=_describe(screen, selector, found.near),
        )
    if not matches:
        raise not_found(screen, selector)
    if selector.index is not None:
        raise PodiumError(
            Code.NOT_FOUND,
            f"{selector} has only {len(matches)} match{'es' * (len(matches) > 1)}, counted from 0.",
            _PICK_ONE,
            candidates=_numbered(screen, selector, matches, matches),
        )
    distinct = matches if len(matches) == 1 else _distinct(screen, matches)
    if len(distinct) > 1:
        raise PodiumError(
            Code.AMBIGUOUS,
            f"{selector} matches {len(distinct)} elements, so nothing was done.",
            _PICK_ONE,
            candidates=_numbered(screen, selector, distinct, matches),
        )
    return distinct[0]


def not_found(screen: Screen, selector: Selector) -> PodiumError:
    if selector.names_a_screen:
        return PodiumError(
            Code.NOT_FOUND,
            f"The screen is {quoted(screen.name)} #{screen.digest[:4]}, not {selector}.",
            "See what is there with inspect_screen.",
        )
    if dialog := screen.dialog:
        return PodiumError(
            Code.NOT_ACTIONABLE if dialog.kind is LayerKind.SYSTEM_DIALOG else Code.NOT_FOUND,
            f"Nothing matches {selector}: {describe_dialog(screen, dialog)} is in front.",
            "Answer the dialog first: tap one of its buttons.",
        )
    keyboard = " The keyboard is up, and may have pushed it out of view."
    return PodiumError(
        Code.NOT_FOUND,
        f"Nothing on the screen matches {selector}."
        + (keyboard if screen.top(LayerKind.KEYBOARD) else ""),
        "See what is there with inspect_screen, or scroll to it.",
        candidates=_describe(screen, selector, _nearest(screen, selector)),
    )


def _distinct(screen: Screen, matches: Sequence[Element]) -> Sequence[Element]:
    """Drops the matches that are no real alternative to the others."""
    matches = [e for e in matches if not screen.is_chrome(e)] or matches
    matches = [e for e in matches if in_view(screen, e)] or matches
    return innermost(matches)  # a button and the label inside it are one thing


def _describe(
    screen: Screen, selector: Selector, shown: Sequence[Element]
) -> list[dict[str, object]]:
    names = semantic_ids(screen) if shown and (selector.target or selector.semantic_id) else None
    return [
        {
            "label": (element.name or element.value)[:80],
            **({"id": element.identifier[:120]} if element.identifier else {}),
            **({"semanticId": names[element.index][:120]} if names else {}),
            "center": element.rect.center._asdict(),
        }
        for element in shown
    ]


def _numbered(
    screen: Screen, selector: Selector, shown: Sequence[Element], among: Sequence[Element]
) -> list[dict[str, object]]:
    shown = shown[: _LADDER_CANDIDATES if selector.loose else MAX_CANDIDATES]
    described = zip(shown, _describe(screen, selector, shown), strict=True)
    return [{"index": among.index(e), **keys, **_its_row(screen, e)} for e, keys in described]


def _its_row(screen: Screen, element: Element) -> dict[str, str]:
    """What tells one "Delete" from the next."""
    holder = screen.elements[element.parent] if element.parent >= 0 else element
    for other in (holder, *screen.descendants(holder)[:12]):
        level = (
            other.rect.clip(element.rect).height > 0 and other.rect.height < element.rect.height * 4
        )
        if level and other.label and other.label != element.label:
            return {"beside": other.label[:60]}
    return {}


def _nearest(screen: Screen, selector: Selector) -> list[Element]:
    by_text = selector.text or selector.target
    wanted = fold(by_text or selector.id or selector.semantic_id or "")[:80]
    by_name = {
        fold(name)[:80]: element
        for element in reversed(screen.elements[:1000])
        if not screen.is_chrome(element)
        for name in (element.texts if by_text else [element.short_id])
    }
    partial = [name for name in by_name if wanted and wanted in name]
    close = difflib.get_close_matches(wanted, by_name, n=3, cutoff=0.65)
    return list(dict.fromkeys(by_name[name] for name in [*close, *partial]))[:3]
