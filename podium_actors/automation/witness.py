"""Where a recording learns what is done to a device, whichever tool, intent or flow does it."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from podium_actors.automation.steps import Timed
from podium_actors.devices.device import Device, Observer
from podium_actors.ui.geometry import Point
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.select.selector import Selector


@dataclass
class Deed:
    """One action. Those made inside it are its parts, except inside a flow."""

    action: str
    step: Timed | None = None
    points: tuple[Point, ...] = ()
    subject: str = ""  # an app, a URL, a flow's name, or what a search looks for
    element: Element | None = None  # the field that takes the keys
    secret: bool = False
    done: bool = True  # False until enough has reached the device to be worth a step
    # Of a flow
    path: Path | None = None
    passed: bool = False
    opaque: bool = False  # another program ran it, so its steps were not seen
    variables: Mapping[str, str] = field(default_factory=dict)


class Witness(Protocol):
    def aimed(self, screen: Screen, element: Element, point: Point) -> None: ...
    def typing(self, deed: Deed) -> None: ...
    def conceal(self, text: str) -> None: ...
    def doing(self, deed: Deed) -> AbstractContextManager[Deed]: ...
    def saw(self, selector: Selector, *, gone: bool) -> None: ...


class Seat:
    def __init__(self, _: Device) -> None:
        self.witness: Witness | None = None


def witness_of(device: Device) -> Witness | None:
    return device.part(Seat).witness


def saw(observer: Observer, selector: Selector, *, gone: bool = False) -> None:
    """After an assertion has held."""
    if witness := witness_of(observer.device):
        witness.saw(selector, gone=gone)


def doing(operator: Observer, deed: Deed) -> AbstractContextManager[Deed]:
    witness = witness_of(operator.device)
    return witness.doing(deed) if witness else nullcontext(deed)
