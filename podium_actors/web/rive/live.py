"""One Rive instance of a page, read and driven by name."""

import base64
import difflib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.rive.inventory import Element, Inventory, Key, path_of
from podium_actors.formats.rive.reader import read_rive
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.ui.text import quoted
from podium_actors.web.page import Page
from podium_actors.web.rive.refusals import refusal
from podium_actors.web.script import Script

MAX_FETCHED_BYTES = 32 * 2**20
_PIECE_BYTES = 2**20
_KEPT_FILES = 8
_PROBES_A_CALL = 200
_SCRIPT = Script(*(Path(__file__).with_name(f"{n}.js") for n in ("instances", "controls", "drive")))
_files: dict[str, Inventory | None] = {}  # by the id that the page gave their bytes

Value = bool | int | float | str | None
Instance = int | str


class Control(msgspec.Struct, frozen=True, rename="camel"):
    kind: str
    type: str
    name: str  # by which it is driven
    state_machine: str | None = None
    origin: tuple[str | None, ...] = ()  # its path in the file; older runtimes name no view model
    value: Value = None
    values: list[str] | None = None  # of an enum

    @property
    def key(self) -> Key:
        return self.kind, path_of(*(name or "" for name in self.origin))


class Description(msgspec.Struct, frozen=True, rename="camel"):
    instance: Instance
    instances: list[Instance]
    artboard: str
    playing: list[str]
    running: bool
    bound: bool
    controls: list[Control]
    contents: list[list[str]]
    file_id: str | None
    file_size: int

    @property
    def inventory(self) -> Inventory:
        """Of the whole file, as the runtime reports it."""
        return Inventory(
            tuple(
                Element(kind, type_, name, tuple(scope), sources=("live",))
                for kind, type_, *scope, name in self.contents
            )
        )


class Outcome(msgspec.Struct, frozen=True, rename="camel"):
    """What came of a step that was driven."""

    kind: str
    type: str
    verified: bool
    running: bool
    events: list[dict[str, Any]]
    state_machine: str | None = None
    via: str | None = None
    effect: str | None = None
    recurs: bool = False  # what followed it came again
    value: Value = None
    previous: Value = None
    read_back: Value = None


@dataclass(frozen=True)
class LiveRive:
    page: Page
    instance: Instance | None = None

    def until(self, deadline: Deadline) -> Self:
        return replace(self, page=self.page.until(deadline))

    async def instances(self) -> list[Instance]:
        return msgspec.convert(await _SCRIPT.call(self.page, "instances"), list[Instance])

    async def describe(self) -> Description:
        return msgspec.convert(await self._ask("describe"), Description)

    async def inventory(self) -> Inventory:
        described = await self.describe()
        file = await self._file(described)
        return Inventory(described.inventory.elements, file.states if file else ())

    async def _file(self, described: Description) -> Inventory | None:
        """Nested artboards and states, which the runtime does not list, are in the file's bytes."""
        file_id, size = described.file_id, described.file_size
        if file_id is None or size > MAX_FETCHED_BYTES:
            return None
        if file_id in _files:
            return _files[file_id]
        pieces = [await self._ask("bytes", at, _PIECE_BYTES) for at in range(0, size, _PIECE_BYTES)]
        inventory = _files[file_id] = await offload(lambda: _read(pieces))
        if len(_files) > _KEPT_FILES:
            del _files[next(iter(_files))]
        return inventory

    async def controls(self, described: Description) -> list[Control]:
        """With those of nested artboards."""
        several = sum(row[0] == "artboard" for row in described.contents) > 1
        file = await self._file(described) if several else None
        places = await offload(lambda: list(file.nested_in(described.artboard))) if file else []
        controls = list(described.controls)
        for start in range(0, len(places), _PROBES_A_CALL):
            batch = places[start : start + _PROBES_A_CALL]
            answer = await self._ask("nested", [[way, e.name, e.kind] for way, e in batch])
            controls += [
                msgspec.convert({**found, "origin": (*element.scope, element.name)}, Control)
                for (_, element), found in zip(batch, answer["controls"], strict=True)
                if found
            ]
        return controls

    async def drive(self, step: Mapping[str, Any]) -> Outcome:
        answer = await _SCRIPT.call(self.page, "drive", self.instance, step)
        if answer.get("refused") == "unknownName":
            raise await self._unknown(step["name"], step.get("stateMachine"))
        if "refused" in answer:
            raise refusal(answer, step["name"])
        return msgspec.convert(answer, Outcome)

    async def settle(self, quiet_s: float, limit_s: float) -> None:
        """Waits for a pause in its events, state changes and view-model values."""
        await self._ask("settle", quiet_s * 1000, limit_s * 1000)

    async def drain(self) -> tuple[list[dict[str, Any]], int]:
        """The buffered events, and how many older ones were dropped."""
        answer = await self._ask("drain")
        return answer["events"], answer["dropped"]

    async def _ask(self, function: str, *arguments: object) -> dict[str, Any]:
        answer: dict[str, Any] = await _SCRIPT.call(self.page, function, self.instance, *arguments)
        if "refused" in answer:
            raise refusal(answer)
        return answer

    async def _unknown(self, name: str, machine: str | None) -> PodiumError:
        described = await self.describe()
        controls = {control.name: control for control in await self.controls(described)}
        close = await offload(lambda: difflib.get_close_matches(name[:100], controls, 8, cutoff=0))
        within = f" in a running state machine {quoted(machine)}" if machine else ""
        return PodiumError(
            Code.NOT_FOUND,
            f"The artboard {quoted(described.artboard)} has nothing named {quoted(name)}{within}.",
            _how_to_reach(name, described) or "Take a name from the candidates or rive_inspect.",
            candidates=[
                {"name": c.name, "type": c.type}
                | ({"stateMachine": c.state_machine} if c.state_machine else {})
                for c in map(controls.__getitem__, close)
            ],
        )


def _how_to_reach(name: str, described: Description) -> str | None:
    for element in described.inventory.elements:
        if element.name != name.rpartition("/")[2]:
            continue
        if element.kind == "property" and not described.bound:
            return "No view model is bound. Pass autoBind: true, or call bindViewModelInstance."
        here = element.kind == "input" and element.scope[0] == described.artboard
        if here and element.scope[1] not in described.playing:
            return f"Have the page play the state machine {quoted(element.scope[1])}."
    return None


def _read(pieces: list[dict[str, Any]]) -> Inventory | None:
    try:
        return read_rive(b"".join(base64.b64decode(piece["base64"]) for piece in pieces))
    except PodiumError:
        return None  # it plays, so it is only newer than the reader; all else still works
