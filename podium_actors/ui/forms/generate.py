"""Finding the form on a screen."""

import os
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

from podium_actors.ui.forms.buttons import Buttons
from podium_actors.ui.forms.parts import FormParts, Slot, shortened
from podium_actors.ui.forms.schema import FieldType, UISchema
from podium_actors.ui.geometry import around
from podium_actors.ui.screen import Element, Role, Screen
from podium_actors.ui.select.semantic import semantic_ids, slug
from podium_actors.ui.text import fold

_TYPES: dict[Role, FieldType] = {
    Role.INPUT: "text",
    Role.CHECKBOX: "checkbox",
    Role.SWITCH: "switch",
}
# One star at either end, or the word in brackets or at the end. A row of stars is a placeholder.
_REQUIRED = re.compile(
    r"(?i)^[*\uff0a](?![*\uff0a])|(?<![*\uff0a])[*\uff0a]\W{0,2}$|(?<!not )(?<!if )"
    r"(?:\b(?:required|mandatory|obligatoire|obligatorio|obrigatório|pflichtfeld|обязательно)"
    r"|(?<!非)必填|必須|필수)(?: field)?\W{0,2}$"
)


@dataclass
class _Field:
    type: FieldType
    parts: list[Element]  # the control, or a choice's options
    own_label: str = ""
    label: str = ""


def generate_schema(screen: Screen, ids: Sequence[str] | None = None) -> UISchema | None:
    """None if the screen has no field. `ids` are for a screen that is only a part of its tree."""
    form = FormParts(screen)
    buttons = Buttons(form)
    fields = [
        _Field(_TYPES[kind], [control], form.own_label(control))
        for control in form.controls
        if (kind := form.kind_of(control)) is not Role.RADIO
    ]
    fields += [_Field("choice", options) for options in _radio_groups(form) + buttons.choices()]
    if not fields:
        return None
    fields.sort(key=lambda field: field.parts[0].index)
    option_labels = _label(form, fields)
    container = _smallest_around(screen, fields[0].parts[0], fields[-1].parts[-1])
    known = semantic_ids(screen) if ids is None else ids
    names = _numbered([_name(form, field) for field in fields], str)
    described = [
        {
            "name": name,
            "type": field.type,
            "label": field.label or None,
            "required": any(map(_REQUIRED.search, (field.label, field.own_label))),
            "secure": field.parts[0].secure,
            **_targets(field, known, option_labels),
        }
        for name, field in zip(names, fields, strict=True)
    ]
    return UISchema.model_validate(
        {
            "name": shortened(screen.name) or None,
            "container": known[container.index] if container and ids is None else None,
            "fields": described,
            "submit": known[buttons.submit.index] if buttons.submit else None,
        }
    )


def field_captioned(screen: Screen, caption: Element) -> Element | None:
    """The one text field whose label this text is."""
    if caption.role is not Role.TEXT or not (schema := generate_schema(screen)):
        return None
    label = shortened(caption.label)
    named = [f.semantic_id for f in schema.fields if f.type == "text" and f.label == label]
    return screen.elements[semantic_ids(screen).index(named[0] or "")] if len(named) == 1 else None


def _radio_groups(form: FormParts) -> list[list[Element]]:
    """Neighbours in one container, up to the next field or the next question's heading."""
    radios = [e for e in form.controls if form.kind_of(e) is Role.RADIO]
    at = [radio.index for radio in radios]
    texts = [text.index for text in form.texts]
    order = {control.index: n for n, control in enumerate(form.controls)}

    def count(indexes: list[int], start: int, end: int) -> int:
        return bisect_left(indexes, end) - bisect_left(indexes, start)

    def home(radio: Element) -> Element | None:
        return next(
            (a for a in form.screen.ancestors(radio) if count(at, a.index, a.end) > 1), None
        )

    groups = [radios[:1]]
    usual_gap = 0
    for earlier, radio in pairwise(radios):
        gap = count(texts, earlier.end, radio.index)
        heading = len(groups[-1]) > 1 and gap > usual_gap
        if heading or order[radio.index] - order[earlier.index] > 1 or home(radio) != home(earlier):
            groups.append([])
        groups[-1].append(radio)
        usual_gap = gap
    return [group for group in groups if len(group) > 1]


def _label(form: FormParts, fields: Sequence[_Field]) -> dict[int, str]:
    """Labels the fields, and returns the labels of their options."""
    options = [e for field in fields if field.type == "choice" for e in field.parts]
    option_labels = {option.index: form.own_label(option) for option in options}
    bare = [option for option in options if not option_labels[option.index]]
    asking = [field for field in fields if field.type == "text" or not field.own_label]
    slots = [Slot(option, option.rect, "beside") for option in bare] + [
        Slot(
            field.parts[0],
            around(part.rect for part in field.parts),
            "before" if field.type in ("text", "choice") else "beside",
        )
        for field in asking
    ]
    found = form.captions(slots)
    option_labels.update(zip((option.index for option in bare), found, strict=False))
    captioned = list(zip(asking, found[len(bare) :], strict=True))
    # A text above only the first field is the form's title. Above most, they are the labels,
    # and the placeholders are only examples.
    of_text_fields = [caption for field, caption in captioned if field.type == "text"]
    habit = sum(map(bool, of_text_fields)) > max(1, len(of_text_fields) / 2)
    for field in fields:
        field.label = field.own_label
    for field, caption in captioned:
        if caption and (habit or not field.own_label or _REQUIRED.search(caption)):
            field.label = caption
    return option_labels


def _name(form: FormParts, field: _Field) -> str:
    identifier = _group_id(form, field) if field.type == "choice" else field.parts[0].short_id
    label = field.own_label or field.label
    return shortened(identifier) or (slug(label).replace("-", "_") if label else field.type)


def _group_id(form: FormParts, field: _Field) -> str:
    """That of a container made for the options, else what theirs share, as `plan` in `plan_pro`."""
    first, last = field.parts[0], field.parts[-1]
    group = _smallest_around(form.screen, first, last)
    if group and group.short_id and first.index - group.index <= 2 and group.end - last.end <= 1:
        return group.short_id
    shared = os.path.commonprefix([option.short_id for option in field.parts])  # noqa: RUF071
    stem = re.match(r"(.{3,})[-_.]", shared[:80])
    return stem[1] if stem and stem[1] not in ("radio", "btn", "button", "option") else ""


def _targets(field: _Field, ids: Sequence[str], labels: dict[int, str]) -> dict[str, object]:
    if field.type != "choice":
        return {"semanticId": ids[field.parts[0].index]}
    values = _numbered([labels[e.index] or ids[e.index] for e in field.parts], fold)
    pairs = zip(values, field.parts, strict=True)
    return {"options": [{"value": value, "semanticId": ids[e.index]} for value, e in pairs]}


def _numbered(names: Sequence[str], key: Callable[[str], str]) -> list[str]:
    """Repeats get `_2`, `_3`, skipping what another already is."""
    taken = set(map(key, names))
    uses: Counter[str] = Counter()
    unique = []
    for name in names:
        uses[key(name)] += 1
        if uses[key(name)] == 1:
            unique.append(name)
            continue
        while key(numbered := f"{name}_{uses[key(name)]}") in taken:
            uses[key(name)] += 1
        taken.add(key(numbered))
        unique.append(numbered)
    return unique


def _smallest_around(screen: Screen, first: Element, last: Element) -> Element | None:
    return next((a for a in screen.ancestors(first) if a.contains(last)), None)
