"""Dialogs and debug banners: which button means yes, which means no, and where the cross is."""

import re

from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.text import fold

# Android's own ids come first, since they hold in every language. The narrowest grant leads.
_ACCEPT_IDS = (
    "permission_allow_foreground_only_button",
    "permission_allow_button",
    "permission_allow_all_button",
    "button1",
    "aerr_close",
)
_DISMISS_IDS = (
    "permission_deny_button",
    "permission_deny_and_dont_ask_again_button",
    "button2",
    "aerr_wait",
)
_ACCEPT_WORDS = (
    "allow while using app", "while using the app", "allow", "allow full access", "ok", "yes",
    "continue", "confirm", "accept", "open",
)  # fmt: skip
_DISMISS_WORDS = (
    "don't allow", "deny", "ask app not to track", "cancel", "not now", "no", "no thanks",
    "dismiss", "later", "close",
)  # fmt: skip

# React Native's LogBox: a badge with "!" or a count, then the message.
_BANNER_LABEL = re.compile(r"(!|\d{1,3}), \S.*|Open debugger to view warnings\.?", re.DOTALL)
_CROSS_INSET_DP = 22


def answer_button(buttons: list[Element], *, accept: bool) -> Element | None:
    """None where it would be a guess."""
    yes, no = (
        _pick(buttons, _ACCEPT_IDS, _ACCEPT_WORDS),
        _pick(buttons, _DISMISS_IDS, _DISMISS_WORDS),
    )
    wanted, opposite = (yes, no) if accept else (no, yes)
    if len(buttons) == 1:
        return buttons[0]
    if wanted is None and opposite and len(buttons) == 2:
        return next(button for button in buttons if button is not opposite)
    return wanted


def _pick(buttons: list[Element], ids: tuple[str, ...], words: tuple[str, ...]) -> Element | None:
    by_id = {button.short_id: button for button in buttons}
    by_word = {fold(button.label): button for button in buttons}
    known = [*(by_id.get(name) for name in ids), *(by_word.get(word) for word in words)]
    return next(filter(None, known), None)


def debug_banners(screen: Screen) -> list[Element]:
    """Bars that float near the bottom, nearly but not quite as wide as the screen."""
    width, height = screen.bounds.width, screen.bounds.height
    bars = []
    for element in screen.elements:
        if not (match := _BANNER_LABEL.fullmatch(element.label)):
            continue
        holders = (element, *screen.ancestors(element))
        bar = next((e for e in holders if e.rect.width > width * 0.85), element)
        rect = bar.rect
        floats = rect.left > 0 and rect.top > height * 0.6 and rect.height < height * 0.16
        # A list's row may also read "3, Main Street", but a banner is never part of a list.
        in_a_list = match[1] not in (None, "!") and any(a.scrollable for a in screen.ancestors(bar))
        if floats and rect.width > width * 0.85 and not in_a_list and bar not in bars:
            bars.append(bar)
    return bars


def banner_cross(screen: Screen, banner: Element, units_per_dp: float) -> Point:
    """On iOS the cross is not in the tree, but it has a fixed place."""
    rect = banner.rect
    crosses = (e for e in screen.descendants(banner) if e.clickable and e.rect.left > rect.center.x)
    cross = next(crosses, None)
    inset = round(_CROSS_INSET_DP * units_per_dp)
    return cross.rect.center if cross else Point(rect.right - inset, rect.center.y)
