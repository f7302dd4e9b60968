"""From a selector to exactly one element, or to the reason why not."""

import difflib
from collections.abc import Sequence

from podium_actors.errors import Code, PodiumError
from podium_actors.ui.reach import Cause, Obstacle, describe_dialog, visible_parts
from podium_actors.ui.screen import Element, LayerKind, Screen
from podium_actors.ui.selectors import Selector
from podium_actors.ui.text import fold

MAX_CANDIDATES = 10


def resolve(screen: Screen, selector: Selector) -> Element:
    """Never the first of several."""
    matches = selector.matches(screen)
    if selector.index is not None and selector.index < len(matches):
        return matches[selector.index]
    if selector.index is not None and matches:
        raise PodiumError(
            Code.NOT_FOUND,
            f"{selector} asks for index {selector.index}, but there are {len(matches)} matches.",
            "Pass the index of one of the candidates.",
            candidates=_candidates(matches, matches),
        )
    if not matches:
        raise not_found(screen, selector)
    distinct = matches if len(matches) == 1 else _distinct(screen, matches)
    if len(distinct) > 1:
        raise PodiumError(
            Code.AMBIGUOUS,
            f"{selector} matches {len(distinct)} elements, so nothing was done.",
            "Pass the index of one of the candidates, or a narrower selector.",
            candidates=_candidates(distinct, matches),
        )
    return distinct[0]


def not_found(screen: Screen, selector: Selector) -> PodiumError:
    if dialog := screen.top(LayerKind.SYSTEM_DIALOG, LayerKind.DIALOG):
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
        "See what is there with inspect_screen, or swipe to bring it into view.",
        candidates=_nearest(screen, selector),
    )


def _distinct(screen: Screen, matches: Sequence[Element]) -> Sequence[Element]:
    """Drops the matches that are no real alternative to the others."""

    def in_view(element: Element) -> bool:
        parts = visible_parts(screen, element)
        return not isinstance(parts, Obstacle) or parts.cause is Cause.COVERED

    matches = [e for e in matches if not screen.is_chrome(e)] or matches
    matches = [e for e in matches if in_view(e)] or matches
    # A button and the label inside it are one thing.
    following = [*matches[1:], None]
    return [
        e for e, then in zip(matches, following, strict=True) if not (then and e.contains(then))
    ]


def _candidate(element: Element) -> dict[str, object]:
    described: dict[str, object] = {"label": (element.name or element.value)[:80]}
    if element.identifier:
        described["id"] = element.identifier[:120]
    return {**described, "center": element.rect.center._asdict()}


def _candidates(shown: Sequence[Element], among: Sequence[Element]) -> list[dict[str, object]]:
    return [{"index": among.index(e), **_candidate(e)} for e in shown[:MAX_CANDIDATES]]


def _nearest(screen: Screen, selector: Selector) -> list[dict[str, object]]:
    wanted = fold(selector.text or selector.id or selector.semantic_id or "")[:80]
    by_name = {
        fold(name)[:80]: element
        for element in reversed(screen.elements[:1000])
        if not screen.is_chrome(element)
        for name in (element.texts if selector.text else [element.short_id])
    }
    partial = [name for name in by_name if wanted and wanted in name]
    close = difflib.get_close_matches(wanted, by_name, n=3, cutoff=0.65)
    elements = dict.fromkeys(by_name[name] for name in [*close, *partial])
    return [_candidate(element) for element in list(elements)[:3]]
