"""YAML that users write: plain data with its lines, within limits, and no tags."""

import re
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, NamedTuple

import yaml

from podium_actors.errors import excerpt
from podium_actors.formats.user_text import MAX_BYTES, MistakeError, pasting_mistake, plain_lines

MAX_DEPTH = 64
MAX_VALUES = 100_000  # with every alias counted as what it stands for
MAX_EXPANDED = 4 * MAX_BYTES

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "false": False}
_INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_DECIMAL = re.compile(r"-?[0-9]{1,18}\.[0-9]{1,18}")
_UNPRINTABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f\ud800-\udfff\ufffe\uffff]")
_ALIGN = "Indent the line like its neighbours, with spaces, and put a value in quotes as a whole."
_FIXES = {
    "mapping values": 'Put quotes around a value that holds ": ", or correct the indentation.',
    "escape": "Use single quotes, in which a backslash is an ordinary character.",
    "quoted scalar": "Close the quotation that opens here.",
    "flow sequence": "Close the [ that opens here, or put the value in quotes.",
    "flow mapping": "Close the { that opens here, or put the value in quotes.",
    "simple key": 'Write a key as "key: value", and an item as "- item", each with its space.',
    "cannot start any token": "Put quotes around a value that begins with @, ` or %.",
    "alias": "Put quotes around a value that begins with *.",
    "anchor": "Put quotes around a value that begins with &.",
}
_SHOWN_WHERE_IT_OPENS = ("quoted scalar", "flow sequence", "flow mapping", "simple key")


class Map(dict[str, Any]):
    def __init__(self) -> None:
        self.lines: dict[str, int] = {}
        self.unquoted: set[str] = set()  # the keys of scalars that `typed` would have read


class Items(list[Any]):
    def __init__(self) -> None:
        self.lines: dict[int, int] = {}
        self.unquoted: set[int] = set()


class Document(NamedTuple):
    value: Any
    line: int


def load_documents(text: str, name: str, *, typed: bool = False) -> list[Document]:
    """Scalars are strings or None, so `No` and `0123` stay as written.

    With `typed`, an unquoted true, false or plain number becomes one. Empty documents are dropped.
    """
    if len(text) > MAX_BYTES:
        raise MistakeError(name, 1, f"it has over {MAX_BYTES:,} characters.", "Split it up.")
    text = plain_lines(text)
    if stray := _UNPRINTABLE.search(text):
        line = text.count("\n", 0, stray.start()) + 1
        problem = f"YAML does not allow the character U+{ord(stray[0]):04X}."
        raise MistakeError(name, line, problem, "Delete it, or write it as an escape in quotes.")
    try:
        return _Builder(yaml.parse(text, _LOADER), name, typed=typed).documents()
    except yaml.MarkedYAMLError as error:
        raise _explained(error, text, name) from None


def load_document(text: str, name: str, *, typed: bool = True) -> Any:  # noqa: ANN401 - any data
    """For a file of settings. None if it is empty."""
    documents = load_documents(text, name, typed=typed)
    if len(documents) > 1:
        raise MistakeError(name, documents[1].line, "a second document begins.", "Remove the ---.")
    return documents[0].value if documents else None


def typed_scalar(text: str) -> str | bool | int | float:
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _DECIMAL.fullmatch(text) else _BOOLEANS.get(text.lower(), text)


def retyped(value: Any) -> Any:  # noqa: ANN401 - any data
    """A copy of an untyped document's part, as `typed` would have read it."""
    if not isinstance(value, Map | Items):
        return value
    twin: Any = copy(value)
    for key in list(value) if isinstance(value, Map) else range(len(value)):
        plain = key in twin.unquoted and isinstance(twin[key], str)
        twin[key] = typed_scalar(twin[key]) if plain else retyped(twin[key])
    return twin


def line_of(value: object, path: Sequence[str | int], default: int = 1) -> int:
    """The line of the deepest part of `path` that exists, as in a validation error's location."""
    for part in path:
        if isinstance(value, Map | Items) and part in value.lines:
            holder: Any = value
            default, value = holder.lines[part], holder[part]
    return default


class _Anchored(NamedTuple):
    value: object
    values: int
    characters: int
    height: int


class _Builder:
    def __init__(self, events: Iterator[Any], name: str, *, typed: bool) -> None:
        self._events = events
        self._name = name
        self._typed = typed
        self._anchors: dict[str, _Anchored] = {}
        self._values = self._characters = self._deepest = 0

    def documents(self) -> list[Document]:
        found = [
            Document(self._value(event, 0), _line(event))
            for event in self._events
            if isinstance(event, yaml.NodeEvent)
        ]
        return [document for document in found if document.value is not None]

    def _value(self, event: Any, depth: int) -> object:  # noqa: ANN401 - PyYAML's events are untyped
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag and not event.tag.endswith(":str"):
            raise self._mistake(event, "tags are not read.", "Quote a value that begins with !.")
        values, characters, deepest = self._values, self._characters, self._deepest
        self._deepest = depth
        self._count(event, 1, len(getattr(event, "value", "")), depth)
        value: object
        if isinstance(event, yaml.ScalarEvent):
            value = event.value if event.style or event.tag else self._plain(event.value)
        elif isinstance(event, yaml.SequenceStartEvent):
            value = self._items(depth + 1)
        else:
            value = self._map(depth + 1)
        if event.anchor:
            self._anchors[event.anchor] = _Anchored(
                value, self._values - values, self._characters - characters, self._deepest - depth
            )
        self._deepest = max(deepest, self._deepest)
        return value

    def _alias(self, event: yaml.AliasEvent, depth: int) -> object:
        known = self._anchors.get(event.anchor or "")
        if known is None:
            problem = (
                f"the alias *{excerpt(event.anchor or '', 40)} has no finished anchor above it."
            )
            raise self._mistake(event, problem, _FIXES["alias"])
        self._count(event, known.values, known.characters, depth + known.height)
        return known.value

    def _count(self, event: yaml.Event, values: int, characters: int, depth: int) -> None:
        self._values += values
        self._characters += characters
        self._deepest = max(self._deepest, depth)
        if depth > MAX_DEPTH:
            raise self._mistake(event, f"it nests over {MAX_DEPTH} deep.", "Nest it less.")
        if self._values > MAX_VALUES or self._characters > MAX_EXPANDED:
            raise self._mistake(
                event,
                f"with its aliases written out, it has over {MAX_VALUES:,} values "
                f"or {MAX_EXPANDED:,} characters.",
                "Use fewer aliases, or split the file.",
            )

    def _plain(self, text: str) -> object:
        if text in _NULLS:
            return None
        return typed_scalar(text) if self._typed else text

    def _items(self, depth: int) -> Items:
        items = Items()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.lines[len(items)] = _line(event)
            if isinstance(event, yaml.ScalarEvent) and not event.style:
                items.unquoted.add(len(items))
            items.append(self._value(event, depth))
        return items

    def _map(self, depth: int) -> Map:
        entries = Map()
        merged: list[Map] = []
        while not isinstance(event := next(self._events), yaml.MappingEndEvent):
            if not isinstance(event, yaml.ScalarEvent):
                fix = "Put quotes around a value that begins with { or [."
                raise self._mistake(event, "a key must be text.", fix)
            beginning = next(self._events)
            key, value = event.value, self._value(beginning, depth)
            if isinstance(beginning, yaml.ScalarEvent) and not beginning.style:
                entries.unquoted.add(key)
            sources: list[Any] = value if isinstance(value, list) else [value]
            if key == "<<" and not event.style and all(isinstance(s, Map) for s in sources):
                merged += sources
            elif key in entries:
                problem = f"{excerpt(key, 40)} is already given on line {entries.lines[key]}."
                raise self._mistake(event, problem, 'Remove one, or begin a new item with "- ".')
            else:
                entries[key], entries.lines[key] = value, _line(event)
        for source in merged:
            for key in [key for key in source if key not in entries]:
                entries[key], entries.lines[key] = source[key], source.lines[key]
                entries.unquoted |= source.unquoted & {key}
        return entries

    def _mistake(self, event: yaml.Event, problem: str, fix: str) -> MistakeError:
        return MistakeError(self._name, _line(event), problem, fix)


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _explained(error: yaml.MarkedYAMLError, text: str, name: str) -> MistakeError:
    """Never quotes the line, which may hold a secret."""
    said = ", ".join(filter(None, (error.context, error.problem)))
    kind = next((kind for kind in _FIXES if kind in said), "")
    mark = (kind in _SHOWN_WHERE_IT_OPENS and error.context_mark) or error.problem_mark
    lines = text.split("\n")
    line = min(mark.line if mark else 0, len(lines) - 1)
    if re.match(r" *\t", lines[line]):
        return MistakeError(name, line + 1, "a tab indents this line.", "Indent with spaces.")
    return pasting_mistake(text, name, line + 1) or MistakeError(
        name, line + 1, f"this is not YAML: {said}.", _FIXES.get(kind, _ALIGN)
    )
