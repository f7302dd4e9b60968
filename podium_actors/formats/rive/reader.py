"""A .riv file's inventory. An object belongs to the latest owner before it."""

import msgspec

from podium_actors.errors import invalid
from podium_actors.formats.rive.inventory import Element, Inventory
from podium_actors.formats.rive.wire import Container, Properties, damaged

MAX_ELEMENTS = 50_000
MAX_NAME_BYTES = 1_024
_SHOWN_TEXT_BYTES = 120

_ARTBOARD, _ANIMATION, _STATE_MACHINE, _ANIMATION_STATE, _TEXT_RUN = 1, 31, 53, 61, 135
_ASSET_CONTENTS, _VIEW_MODEL = 106, 435
_INPUTS = {56: "number", 58: "trigger", 59: "boolean"}
_EVENTS = (128, 131, 407)
_NESTED_ARTBOARDS = (92, 451, 452)
_ASSETS = {105: "image", 141: "font", 406: "audio", 529: "script"}
_PROPERTIES = {
    431: "number",
    434: "list",
    436: "viewModel",
    439: "enum",
    440: "color",
    443: "string",
    448: "boolean",
    502: "trigger",
    511: "enum",
    564: "listIndex",
    585: "image",
    598: "artboard",
    1034: "font",
    1043: "blob",
}
_OWNED_BY_ARTBOARD = frozenset(
    {
        _ANIMATION,
        _STATE_MACHINE,
        _ANIMATION_STATE,
        _TEXT_RUN,
        *_INPUTS,
        *_EVENTS,
        *_NESTED_ARTBOARDS,
    }
)
_TYPES = _OWNED_BY_ARTBOARD | {_ARTBOARD, _ASSET_CONTENTS, _VIEW_MODEL, *_ASSETS, *_PROPERTIES}

_NAME, _ANIMATION_NAME, _INPUT_NAME, _ASSET_NAME, _MODEL_NAME = 4, 55, 138, 203, 557
_STATE_ANIMATION, _SHOWN_ARTBOARD, _EMBEDDED, _TEXT = 149, 197, 212, 268
_NESTED_MODEL, _ARTBOARD_MODEL = 565, 583
# A type of property that a newer editor adds is known by its name's key.
_KEYS = frozenset({_MODEL_NAME})


def read_rive(data: bytes) -> Inventory:
    """What a .riv file holds. Time and memory are linear in its size.

    The format has no checksum or end mark, so a file that can be read may still fail to play.
    """
    container, reader = Container(data), _Reader(data)
    for type_key, properties in container.objects(_TYPES, _KEYS):
        reader.take(type_key, properties)
    if not reader.names["artboard"]:
        raise damaged("it ends before its first artboard")
    return Inventory(reader.linked(), tuple(reader.states), container.version, len(data))


class _Reader:
    def __init__(self, data: bytes) -> None:
        self._data = data
        self._elements: list[Element] = []
        self._links: list[tuple[int, str, int]] = []  # by position, and perhaps to a later object
        self._animations: list[str] = []
        self._machine: str | None = None
        self.names: dict[str, list[str]] = {"artboard": [], "viewModel": []}
        self.states: dict[str, None] = {}

    def take(self, type_key: int, found: Properties) -> None:
        if type_key in _OWNED_BY_ARTBOARD:
            if not self.names["artboard"]:
                raise damaged(f"an object of type {type_key} comes before any artboard")
            self._take_part(type_key, found, (self.names["artboard"][-1],))
        elif type_key == _ARTBOARD:
            self.names["artboard"].append(self._add("artboard", found.get(_NAME)))
            self._link("viewModel", found.get(_ARTBOARD_MODEL))
            self._animations, self._machine = [], None
        elif type_key == _VIEW_MODEL:
            self.names["viewModel"].append(self._add("viewModel", found.get(_MODEL_NAME)))
        elif type_key in _ASSETS:
            self._add("asset", found.get(_ASSET_NAME), (), _ASSETS[type_key], "not embedded")
        elif type_key == _ASSET_CONTENTS:
            span = found.get(_EMBEDDED)
            if span and self._elements and self._elements[-1].kind == "asset":
                self._describe(-1, f"embedded, {span.stop - span.start:,} bytes")
        elif models := self.names["viewModel"]:
            type_ = _PROPERTIES.get(type_key, "unknown")
            self._add("property", found.get(_MODEL_NAME), (models[-1],), type_)
            self._link("viewModel", found.get(_NESTED_MODEL))

    def _take_part(self, type_key: int, found: Properties, board: tuple[str]) -> None:
        if type_key == _TEXT_RUN:
            span = found.get(_TEXT, slice(0, 0))
            shown = self._data[span.start : min(span.stop, span.start + _SHOWN_TEXT_BYTES)]
            text = shown.decode(errors="ignore") + "…" * (span.stop - span.start > len(shown))
            self._add("textRun", found.get(_NAME), board, detail=text)
        elif type_key == _ANIMATION:
            self._animations.append(self._add("animation", found.get(_ANIMATION_NAME), board))
        elif type_key == _STATE_MACHINE:
            self._machine = self._add("stateMachine", found.get(_ANIMATION_NAME), board)
        elif type_key == _ANIMATION_STATE:
            if (index := found.get(_STATE_ANIMATION, len(self._animations))) < len(
                self._animations
            ):
                self.states[self._animations[index]] = None
        elif type_key in _EVENTS:
            self._add("event", found.get(_NAME), board)
        elif type_key in _NESTED_ARTBOARDS:
            self._add("nestedArtboard", found.get(_NAME), board)
            self._link("artboard", found.get(_SHOWN_ARTBOARD))
        elif self._machine is None:
            raise damaged("an input comes before any state machine")
        else:
            self._add("input", found.get(_INPUT_NAME), (*board, self._machine), _INPUTS[type_key])

    def _add(
        self,
        kind: str,
        span: slice | None,
        scope: tuple[str, ...] = (),
        type_: str | None = None,
        detail: str | None = None,
    ) -> str:
        raw = self._data[span] if span else b""
        if len(raw) > MAX_NAME_BYTES or len(self._elements) == MAX_ELEMENTS:
            raise invalid(
                f"This Rive file has a name of over {MAX_NAME_BYTES:,} bytes."
                if len(raw) > MAX_NAME_BYTES
                else f"This Rive file has over {MAX_ELEMENTS:,} elements.",
                "Shorten the name or split the file. If it should have neither, export it again.",
            )
        name = raw.decode(errors="replace")
        self._elements.append(Element(kind, type_ or kind, name, scope, detail))
        return name

    def _link(self, kind: str, index: int | None) -> None:
        if index is not None:
            self._links.append((len(self._elements) - 1, kind, index))

    def _describe(self, position: int, detail: str) -> None:
        self._elements[position] = msgspec.structs.replace(self._elements[position], detail=detail)

    def linked(self) -> tuple[Element, ...]:
        for position, kind, index in self._links:
            if index < len(self.names[kind]):
                self._describe(position, self.names[kind][index])
        return tuple(self._elements)
