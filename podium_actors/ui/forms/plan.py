"""From a schema and its values to what must be done, or to every reason why it cannot be."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal

import msgspec

from podium_actors.errors import invalid
from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.forms.schema import SchemaField, SchemaOption, UISchema
from podium_actors.ui.screen import Screen
from podium_actors.ui.select.semantic import semantic_ids
from podium_actors.ui.text import fold, quoted

Value = str | int | float | bool

_SHOWN = 5
_LISTED = 20
_POSITION = re.compile(r"(?s)(.+)_(\d{1,6})")


class Control(msgspec.Struct, frozen=True):
    semantic_id: str
    label: str | None = None  # its field's, if that tells it from the other fields
    option: str | None = None
    alike: int = 1  # how many the schema shows there to be with this ID but for its position
    known_labels: frozenset[str] = frozenset()  # those that tell the schema's fields apart


class Fill(msgspec.Struct, frozen=True):
    field: SchemaField
    control: Control
    text: str = ""
    on: bool = True


def plan(schema: UISchema, params: Mapping[str, Value], max_text: int) -> list[Fill]:
    """In the schema's order. No message repeats a value."""
    names = [field.name for field in schema.fields]
    known = set(names)
    problems = [
        *_flaws(schema),
        *(f"params has {quoted(key)}, which is no field" for key in params if key not in known),
        *(
            f"{quoted(field.name)} {problem}"
            for field in schema.fields
            if (problem := _objection(field, params.get(field.name), max_text))
        ),
    ]
    if problems:
        more = [f"and {len(problems) - _SHOWN} more"] if len(problems) > _SHOWN else []
        raise invalid(
            f"Nothing was done: {'; '.join(problems[:_SHOWN] + more)}.",
            f"Correct them and call again. The fields are {_listed(names)}.",
        )
    given = (field for field in schema.fields if field.name in params)
    uses = Counter(field.label for field in schema.fields)
    counts, labels = _counts(schema), frozenset(x for x in uses if x and uses[x] == 1)
    return [_fill(field, params[field.name], counts, labels) for field in given]


def _flaws(schema: UISchema) -> Iterator[str]:
    for name, uses in Counter(field.name for field in schema.fields).items():
        if uses > 1:
            yield f"the schema has {uses} fields named {quoted(name)}"
    for field in schema.fields:
        options = field.options or []
        if field.type != "choice":
            if not field.semantic_id:
                yield f"{quoted(field.name)} needs a semanticId"
        elif not options or not all(option.semantic_id for option in options):
            yield f"{quoted(field.name)} needs options, each with a semanticId"
        elif len({option.value for option in options}) < len(options):
            yield f"{quoted(field.name)} has two options of the same value"


def _objection(field: SchemaField, value: Value | None, max_text: int) -> str | None:
    if value is None or (value == "" and field.required):
        return "is required" if field.required else None
    if field.type in ("checkbox", "switch"):
        return None if isinstance(value, bool) else f"is a {field.type}, and takes true or false"
    if isinstance(value, bool):
        return "takes a string or a number"
    if field.type == "text":
        return f"takes at most {max_text} characters" if len(_text(value)) > max_text else None
    if field.options and not _option(field, value):
        return f"takes one of {_listed([option.value for option in field.options])}"
    return None


def _listed(names: list[str]) -> str:
    return ", ".join([*map(quoted, names[:_LISTED]), *["…"] * (len(names) > _LISTED)])


def _text(value: Value) -> str:
    """A number as a person would type it: no exponent, and no `.0`."""
    return f"{Decimal(str(value)).normalize():f}" if isinstance(value, float) else str(value)


def _option(field: SchemaField, value: Value) -> SchemaOption | None:
    text, options = _text(value), field.options or []
    same = [o for o in options if o.value == text] or [
        o for o in options if fold(o.value) == fold(text)
    ]
    return same[0] if len(same) == 1 else None


def _fill(
    field: SchemaField, value: Value, counts: Mapping[str, int], labels: frozenset[str]
) -> Fill:
    option = _option(field, value) if field.type == "choice" else None
    semantic_id = option.semantic_id if option else field.semantic_id or ""
    alike = counts.get(_stem(semantic_id), 1)
    label = field.label if field.label in labels else None
    control = Control(semantic_id, label, option.value if option else None, alike, labels)
    if field.type == "text":
        return Fill(field, control, text=_text(value))
    return Fill(field, control, on=value is not False)


def _controls(schema: UISchema | None) -> Iterator[Control]:
    for field in schema.fields if schema else ():
        if field.type == "choice":
            yield from (Control(o.semantic_id, field.label, o.value) for o in field.options or ())
        elif field.semantic_id:
            yield Control(field.semantic_id, field.label)


def _stem(semantic_id: str) -> str:
    return match[1] if (match := _POSITION.fullmatch(semantic_id)) else semantic_id


def _counts(schema: UISchema) -> dict[str, int]:
    counts: dict[str, int] = {}
    for control in _controls(schema):
        if match := _POSITION.fullmatch(control.semantic_id):
            counts[match[1]] = max(counts.get(match[1], 0), int(match[2]) + 1)
    return counts


def present_id(control: Control, screen: Screen) -> str | None:
    """The control's semantic ID on this screen, or None where that cannot be told.

    Android leaves out of the tree what has scrolled away, so when the keyboard pushes
    `input_unlabeled_0` out, the next field takes that name. The label then says which is which.
    """
    if control.alike == 1:
        return control.semantic_id
    stem = _stem(control.semantic_id)
    alike = {
        name
        for element, name in zip(screen.elements, semantic_ids(screen), strict=True)
        # An app's own `code_2` is an identifier, not a position.
        if name == stem or (name != element.short_id and _stem(name) == stem)
    }
    if not alike or screen.with_id(control.semantic_id):
        return control.semantic_id
    shown = [c for c in _controls(generate_schema(screen)) if c.semantic_id in alike]
    namesakes = [c for c in shown if (c.label, c.option) == (control.label, control.option)]
    if control.label and len(namesakes) == 1:
        return namesakes[0].semantic_id
    holder = next((c.label for c in shown if c.semantic_id == control.semantic_id), None)
    taken = holder != control.label and holder in control.known_labels
    return None if taken or len(alike) < control.alike else control.semantic_id
