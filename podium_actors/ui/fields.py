"""Following a text field from one read to the next, and judging what typing did to it."""

from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.semantic import semantic_ids


def inputs(screen: Screen) -> list[Element]:
    return [element for element in screen.elements if element.role is Role.INPUT]


def counterpart(field: Element, its_screen: Screen, other: Screen) -> Element | None:
    """The same field in another read. The keyboard may have moved it, and typing its hint."""
    fields = inputs(other)
    name = semantic_ids(its_screen)[field.index]
    names = semantic_ids(other)
    kin = [e for e in fields if (e.type, e.identifier) == (field.type, field.identifier)]
    in_place = (e for e in kin if e.rect == field.rect and e.name in (field.name, ""))
    by_name = (e for e in fields if names[e.index] == name)
    return next(in_place, None) or next(by_name, None) or (kin[0] if len(kin) == 1 else None)


def shows_typed(field: Element, before: str, text: str) -> bool:
    """Whether `field` holds `text` more than it did, wherever the caret or a selection was."""
    after = field.value
    if field.secure:
        # Only the length can be read, and systems count it in characters or in UTF-16 units.
        lengths = (len(text), len(text.encode("utf-16-le")) // 2)
        return len(after) - len(before) in lengths or (after != before and len(after) in lengths)
    if not before:
        return after == text or _only_formatted(after, text) or (not after and field.hint == text)
    inserted = any(
        after[:at] + after[at + len(text) :] == before for at in _occurrences(after, text)
    )
    # The old value may have been selected, or have been a hint that passed for a value.
    replaced = after != before and (after == text or _only_formatted(after, text))
    return inserted or replaced or _only_formatted(after, before + text)


def _occurrences(haystack: str, needle: str) -> list[int]:
    return [at for at in range(len(haystack) - len(needle) + 1) if haystack.startswith(needle, at)]


def _only_formatted(shown: str, typed: str) -> bool:
    """A card or phone field adds separators, but loses nothing."""
    position = 0
    for character in shown:
        if typed.startswith(character, position):
            position += 1
        elif character.isalnum():
            return False
    return bool(typed) and position == len(typed)
