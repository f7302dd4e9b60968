"""A form's buttons: which one sends it, and which rows of them offer a choice."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from podium_actors.ui.forms.parts import FormParts, Slot, own_state
from podium_actors.ui.geometry import around
from podium_actors.ui.screen import Element, Role
from podium_actors.ui.select.semantic import slug

Row = list[Element]

_SUBMIT = "submit|save|continue|next|done|send|log-?in|sign-?in|sign-?up|register|create-account"
_SUBMITS = re.compile(f"{_SUBMIT}|ok|confirm|apply")
# "Save profile" sends this form. "Continue with Google" and "Save for later" do not.
_SUBMITS_SOMETHING = re.compile(f"({_SUBMIT})-(?!(with|using|via|as|for|draft)\\b).+")
_LEAVES = re.compile(
    r"(cancel|close|dismiss|discard|back|previous|skip|later|not-now|delete|remove|reset|clear"
    r"|(log|sign)-?out|forgot|help)\b|.*-(with|using|via)-"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_CHOOSER = re.compile(r"SegmentedControl|ChipGroup|ToggleGroup|RadioGroup")
_EDGE = 0.12  # of the screen's height: where tab bars and toolbars sit
_FEW = 2


class Buttons:
    def __init__(self, form: FormParts) -> None:
        self._form = form
        self._labels = {
            e.index: label
            for e in form.present
            if _may_be_button(form, e) and (label := form.own_label(e))
        }
        self._all = [form.screen.elements[index] for index in self._labels]
        self._words = {index: _words(label) for index, label in self._labels.items()}
        self._rows = _rows([e for e in self._all if e.clickable])
        # What lies under a search box is its results or suggestions.
        tops = [e.rect.top for e in form.controls if not _is_search_box(e)]
        self._first_top, self._last_top = min(tops, default=None), max(tops, default=None)
        self._named = self._named_submit()
        self.submit = self._named or self._evident_submit()

    def _says(self, pattern: re.Pattern[str], button: Element) -> bool:
        return pattern.fullmatch(self._words[button.index]) is not None

    def _leaves(self, button: Element) -> bool:
        return _LEAVES.match(self._words[button.index]) is not None

    def _after_the_fields(self) -> list[Element]:
        last = self._last_top
        after = [e for e in self._all if last is None or e.rect.center.y > last]
        return sorted(after, key=lambda e: e.rect.top)

    def _named_submit(self) -> Element | None:
        after = self._after_the_fields()
        # Above the fields, "Log in" is a tab or a heading; only a bar's Save or Done counts.
        in_a_bar = [
            e
            for e in self._all
            if e.clickable and self._at_an_edge(e) and not self._words[e.index].endswith("in")
        ]
        for pattern, among in (
            (_SUBMITS, after),
            (_SUBMITS_SOMETHING, after),
            (_SUBMITS, in_a_bar),
        ):
            if named := [e for e in among if self._says(pattern, e)]:
                return next((e for e in named if e.clickable), named[0])
        return None

    def _evident_submit(self) -> Element | None:
        """In any language: the one large button that closes a form with text fields."""
        typed = around(
            e.rect for e in self._form.controls if e.role is Role.INPUT and not _is_search_box(e)
        )
        bottom = around(e.rect for e in self._form.controls).bottom
        in_rows = {e.index: row for row in self._rows for e in row}
        below = [
            e
            for e in self._after_the_fields()
            if e.clickable and e.rect.top >= bottom and not self._form.in_bar(e)
            if len(in_rows.get(e.index, ())) <= _FEW
        ]
        alone = [e for e in below if e.index not in in_rows]
        if typed.empty or not 0 < len(alone) <= _FEW + 1:
            return None
        largest, *rest = sorted(alone, key=lambda e: -e.rect.area)
        stands_out = all(largest.rect.area >= 1.5 * e.rect.area for e in rest)
        closes = len(below) - below.index(largest) - 1 <= _FEW
        wide = (
            largest.rect.width * 2 >= typed.width and largest.rect.width > 2 * largest.rect.height
        )
        return largest if stands_out and closes and wide and not self._leaves(largest) else None

    def _at_an_edge(self, button: Element) -> bool:
        bounds = self._form.screen.bounds
        share = (button.rect.center.y - bounds.top) / max(1, bounds.height)
        return self._form.in_bar(button) or 0 <= share < _EDGE or 1 - _EDGE < share <= 1

    def choices(self) -> list[Row]:
        """Most rows of buttons are tabs, tools or answers, so a choice needs evidence."""
        rows = [options for row in self._rows if len(options := self._options(row)) > 1]
        slots = [Slot(row[0], around(e.rect for e in row), "before") for row in rows]
        captions = self._form.captions(slots)
        # One text above a grid of buttons is the heading of a menu.
        no_menu = all(
            caption or self._at_an_edge(row[0]) for row, caption in zip(rows, captions, strict=True)
        )
        return [
            row
            for row, caption in zip(rows, captions, strict=True)
            if self._is_choice(row[0], captioned=bool(caption), no_menu=no_menu)
        ]

    def _options(self, row: Row) -> Row:
        if self._form.in_bar(row[0]) or any(map(self._leaves, row)):
            return []
        return [e for e in row if e is not self.submit and not self._says(_SUBMITS, e)]

    def _is_choice(self, option: Element, *, captioned: bool, no_menu: bool) -> bool:
        middle = option.rect.center.y
        if option.parent >= 0 and _CHOOSER.search(self._form.screen.elements[option.parent].kind):
            return True
        before_submit = self.submit is not None and middle < self.submit.rect.bottom
        if self._first_top is None or self._last_top is None or middle < self._first_top:
            return captioned and before_submit and self._named is not None
        if middle < self._last_top or before_submit:
            return True
        after_submit = self.submit is not None and not self._at_an_edge(self.submit)
        return captioned and no_menu and not after_submit and not self._at_an_edge(option)


def _is_search_box(field: Element) -> bool:
    return field.role is Role.INPUT and "search" in f"{field.kind} {field.short_id}".lower()


def _may_be_button(form: FormParts, element: Element) -> bool:
    # React Native's touchables do not always say that they take touches.
    unsaid = not element.clickable and element.role is Role.ELEMENT and bool(element.label)
    if not (element.clickable or unsaid) or element.rect.height * 4 >= form.screen.bounds.height:
        return False
    inner = form.inside(element)
    if unsaid and any(e.clickable or (e.role is Role.ELEMENT and e.label) for e in inner):
        return False
    return not any(e.role is Role.INPUT or own_state(e) is not None for e in (element, *inner))


def _words(label: str) -> str:
    """`loginBtn` and `Log in` both say what the button does."""
    return slug(_CAMEL_HUMP.sub(" ", label)).removesuffix("-btn").removesuffix("-button")


def _rows(buttons: Sequence[Element]) -> list[Row]:
    siblings: dict[int, Row] = defaultdict(list)
    for button in buttons:
        siblings[button.parent].append(button)
    rows: list[Row] = []
    for family in siblings.values():
        rows.append([family[0]])
        for earlier, button in pairwise(family):
            if _side_by_side(earlier, button):
                rows[-1].append(button)
            else:
                rows.append([button])
    return [row for row in rows if len(row) > 1]


def _side_by_side(one: Element, other: Element) -> bool:
    low, high = sorted((one.rect.height, other.rect.height))
    level = abs(one.rect.center.y - other.rect.center.y) * 4 <= high
    gap = max(one.rect.left, other.rect.left) - min(one.rect.right, other.rect.right)
    close = gap <= max(2 * high, one.rect.width, other.rect.width)
    return level and close and low >= 0.8 * high and not one.rect.holds(other.rect.center)
