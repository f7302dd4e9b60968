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

_NEUTRAL_WORDS = ("ok", "close", "dismiss", "got it")

# React Native's LogBox: a badge with "!" or a count, then the message.
_BANNER_LABEL = re.compile(r"(!|\d{1,3}), \S.*|Open debugger to view warnings\.?", re.DOTALL)
_CROSS_INSET_DP = 22
_BANNER_HEIGHT_DP = 48
_BANNER_MARGIN_DP = 10


def answer_button(buttons: list[Element], *, accept: bool) -> Element | None:
    """None where it would be a guess."""
    yes, no = (
        _pick(buttons, _ACCEPT_IDS, _ACCEPT_WORDS),
        _pick(buttons, _DISMISS_IDS, _DISMISS_WORDS),
    )
    if len(buttons) == 1 and fold(buttons[0].label) in _NEUTRAL_WORDS:
        return buttons[0]
    # Whatever stands beside Cancel is what the dialog asks. The reverse does not hold: beside
    # Continue may stand Delete Account.
    if accept and not yes and no and len(buttons) == 2 and fold(no.label) == "cancel":
        return next(button for button in buttons if button is not no)
    return yes if accept else no


def _pick(buttons: list[Element], ids: tuple[str, ...], words: tuple[str, ...]) -> Element | None:
    by_id = {button.short_id: button for button in buttons}
    by_word = {fold(button.label): button for button in buttons}
    known = [*(by_id.get(name) for name in ids), *(by_word.get(word) for word in words)]
    return next(filter(None, known), None)


def debug_banners(screen: Screen, units_per_dp: float) -> list[Element]:
    """Bars near the bottom, nearly as wide as the screen."""
    width, height = screen.bounds.width, screen.bounds.height
    bars = []
    for element in screen.elements:
        if not (match := _BANNER_LABEL.fullmatch(element.label)):
            continue
        holders = (element, *screen.ancestors(element))
        bar = next((e for e in holders if e.rect.width > width * 0.85), element)
        rect = bar.rect
        low = rect.top > height * 0.6 and rect.height < height * 0.16 and rect.width > width * 0.85
        # An app's own cart bar may read "2, Place order", so a count needs LogBox's very shape.
        off_by = (
            rect.height / units_per_dp - _BANNER_HEIGHT_DP,
            rect.left / units_per_dp - _BANNER_MARGIN_DP,
        )
        shaped = max(map(abs, off_by)) <= 1 and not any(a.scrollable for a in screen.ancestors(bar))
        if low and (shaped or match[1] in (None, "!")) and bar not in bars:
            bars.append(bar)
    return bars


def banner_cross(screen: Screen, banner: Element, units_per_dp: float) -> Point:
    """On iOS the cross is not in the tree, but it has a fixed place."""
    rect = banner.rect
    crosses = (e for e in screen.descendants(banner) if e.clickable and e.rect.left > rect.center.x)
    cross = next(crosses, None)
    inset = round(_CROSS_INSET_DP * units_per_dp)
    return cross.rect.center if cross else Point(rect.right - inset, rect.center.y)
