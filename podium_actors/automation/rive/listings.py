"""What `rive_inspect` and `rive_analyze` list, as rows that can be paged."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import msgspec

from podium_actors.automation.rive.driving import clipped
from podium_actors.errors import invalid
from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.inventory import Inventory
from podium_actors.ui.text import quoted
from podium_actors.web.rive.live import Control, Description

T = TypeVar("T")
Row = tuple[str, Any]  # the result key that it goes under, and the entry

_FIRST_FINDINGS_BYTES = 3_500
_SHOWN_VALUE = 120


def _valued(control: Control, name_key: str = "name") -> dict[str, Any]:
    entry = {
        name_key: control.name,
        "type": None if control.kind == "textRun" else control.type,
        "value": clipped(control.value, _SHOWN_VALUE),
        "values": control.values and _fitting(control.values, 1_000),
    }
    return {key: value for key, value in entry.items() if value is not None}


def _fitting(items: Sequence[T], room: int) -> Sequence[T]:
    for count, item in enumerate(items):
        if (room := room - len(msgspec.json.encode(item))) < 0:
            return items[:count]
    return items


def _machines(described: Description, inventory: Inventory) -> Iterator[Row]:
    inputs: dict[tuple[str, ...], list[dict[str, Any]]] = {}
    live = {control.key: control for control in reversed(described.controls)}
    for element in inventory.of("input"):
        control = live.get(element.key, Control("input", element.type, element.name))
        inputs.setdefault(element.scope, []).append(_valued(control))
    for machine in inventory.of("stateMachine"):
        if machine.scope == (described.artboard,):
            head = {"name": machine.name, "playing": machine.name in described.playing}
            own = inputs.get((described.artboard, machine.name), [])
            for start in range(0, len(own) or 1, 80):  # one with very many is listed in parts
                yield "stateMachines", {**head, "inputs": own[start : start + 80]}


def inspection(described: Description, controls: Sequence[Control]) -> list[Row]:
    inventory = described.inventory
    events = (e.name for e in inventory.of("event") if e.scope == (described.artboard,))
    return [
        *_machines(described, inventory),
        *(("viewModel", _valued(c, "path")) for c in controls if c.kind == "property"),
        *(("events", name) for name in dict.fromkeys(events)),
        *(("artboards", board.name) for board in inventory.of("artboard")),
        *(
            ("nestedInputs", _valued(c))
            for c in controls
            if c.kind == "input" and c.state_machine is None
        ),
        *(("textRuns", _valued(c)) for c in controls if c.kind == "textRun"),
    ]


def merge(file: Inventory, live: Inventory) -> tuple[Inventory, list[str]]:
    """With a warning if `file` is another version of what plays. Another file is refused."""
    if not (lacking := file.lacks(live)):
        return file.merged(live), []
    names = ", ".join(quoted(element.path) for element in lacking[:3])
    words = f"src lacks {len(lacking)} of the {len(live.elements)} names that play, as {names}"
    if 2 * len(lacking) > len(live.elements):
        raise invalid(
            f"These are two different files: {words}.",
            "Give the file that this instance plays, another instance, or only src or udid.",
        )
    return file.merged(live), [f"The instance plays another version or another file: {words}."]


def analysis(inventory: Inventory) -> tuple[list[Row], dict[str, Any]]:
    """The rows, and the totals that every page repeats. The gravest findings come first."""
    advice = advise_rive(inventory).as_json()
    findings = [("findings", finding) for finding in advice.pop("findings")]
    first = len(_fitting(findings, _FIRST_FINDINGS_BYTES))
    # What can be driven is what a caller most needs from the first page.
    elements = sorted(inventory.elements, key=lambda element: not element.drivable)
    surface = inventory.surface
    rows: list[Row] = [
        *findings[:first],
        *(("triggerable", element.path) for element in surface if element.type == "trigger"),
        *(("states", state) for state in inventory.states),
        *(("elements", element.as_json()) for element in elements),
        *findings[first:],
    ]
    return rows, {
        "counts": inventory.counts,
        "addressable": len(surface),
        "format": inventory.version,
        "advice": {**advice, "total": len(findings)},
    }


def brief_advice(inventory: Inventory) -> dict[str, Any]:
    advice = advise_rive(inventory).as_json()
    findings = advice["findings"]
    return advice | {"total": len(findings), "findings": _fitting(findings, _FIRST_FINDINGS_BYTES)}
