"""Following a text field from one read to the next, and judging what typing did to it."""

from os.path import commonprefix

from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.semantic import semantic_ids


def inputs(screen: Screen) -> list[Element]:
    return [element for element in screen.elements if element.role is Role.INPUT]


def counterpart(field: Element, its_screen: Screen, other: Screen) -> Element | None:
    """The same field in another read. The keyboard may have moved it, and typing its hint."""
    fields = inputs(other)
    kin = [e for e in fields if (e.type, e.identifier) == (field.type, field.identifier)]
    if in_place := [e for e in kin if e.rect == field.rect and e.name in (field.name, "")]:
        return in_place[0]
    name, names = semantic_ids(its_screen)[field.index], semantic_ids(other)
    by_name = (e for e in fields if names[e.index] == name)
    return next(by_name, None) or (kin[0] if len(kin) == 1 else None)


def shows_typed(field: Element, earlier: Element | None, text: str, *, replaced: bool) -> bool:
    """Whether `field` now holds `text`, alone if `replaced`, else wherever the caret was."""
    before = earlier.value if earlier else ""
    if field.maybe_hint and not text:
        return not before.startswith(field.value)  # what is left of the value is no hint
    if field.maybe_hint and field.secure and field.value == before:
        return False  # still its hint, which may be just as long as the password
    if replaced or (earlier and earlier.maybe_hint and _holds(field, "", text)):
        return _holds(field, "", text)
    return _holds(field, before, text)


def _holds(field: Element, before: str, text: str) -> bool:
    after = field.value
    if field.secure:
        # Only the length can be read, and systems count it in characters or in UTF-16 units.
        lengths = (len(text), len(text.encode("utf-16-le")) // 2)
        return len(after) - len(before) in lengths or (after != before and len(after) in lengths)
    if not before:
        return after == text or _only_formatted(after, text) or (not after and field.hint == text)
    selected = after != before and (after == text or _only_formatted(after, text))
    return _inserted(before, after, text) or selected or _only_formatted(after, before + text)


def _inserted(before: str, after: str, text: str) -> bool:
    """Whether `after` is `before` with `text` put in somewhere."""
    if len(after) != len(before) + len(text):
        return False
    same_start = len(commonprefix([before, after]))  # noqa: RUF071 - of texts, not paths
    same_end = len(commonprefix([before[::-1], after[::-1]]))  # noqa: RUF071
    return text in after[len(before) - same_end : same_start + len(text)]


def _only_formatted(shown: str, typed: str) -> bool:
    """A card or phone field adds separators, but loses nothing."""
    position = 0
    for character in shown:
        if typed.startswith(character, position):
            position += 1
        elif character.isalnum():
            return False
    return bool(typed) and position == len(typed)
