"""The game on a device, through AltTester or through a bridge in its page."""

import json
from contextlib import suppress
from typing import Protocol
from weakref import WeakKeyDictionary

import msgspec

from podium_actors.bridges.alttester import AltTesterLink, Command, path_for
from podium_actors.bridges.resident import Ping
from podium_actors.devices.backends import Backend
from podium_actors.devices.device import Device
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.engine import By, Found, parse_objects, unreadable
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.settings import Settings
from podium_actors.ui.geometry import Point, Rect
from podium_actors.web.engine import Method, Place

# Unity finds a class only in the assembly that it is told. The first prefix that fits decides.
_ASSEMBLIES = {
    "UnityEngine.UI.": "UnityEngine.UI",
    "UnityEngine.EventSystems.": "UnityEngine.UI",
    "UnityEngine.": "UnityEngine.CoreModule",
    "TMPro.": "Unity.TextMeshPro",
    "": "Assembly-CSharp",
}
_links: WeakKeyDictionary[Device, dict[str, Handle]] = WeakKeyDictionary()


class Game(Backend, Protocol):
    async def find(self, by: By, value: str) -> list[Found]: ...
    async def tap(self, target: Found) -> None: ...
    async def swipe(self, start: Place, end: Place, ms: int) -> None: ...
    async def call(self, target: Found, method: Method) -> object: ...


class _Size(msgspec.Struct):
    x: float
    y: float


def linked_apps(device: Device) -> list[str]:
    return [app for app, link in _links.get(device, {}).items() if link.state == "running"]


async def alttester_link(device: Device, app: str, settings: Settings) -> Handle:
    links, port = _links.setdefault(device, {}), settings.alttester_port
    for unused in [name for name, link in links.items() if name != app and link.state == "idle"]:
        with suppress(KeyError):
            await links.pop(unused).stop()
    host_ports, platform = device.driver.host_ports, device.driver.unity_platform

    async def open_way() -> None:
        for backend in host_ports.in_order:  # a simulator shares our loopback, and has none
            await backend.reach_host(port)

    if app not in links:
        links[app] = device.handle.child(
            "alttester",
            lambda: AltTesterLink(port, app, platform, open_way),
            Policy(idle_s=settings.idle_ms / 1000),
        )
    return links[app]


class AltTester:
    """Unity counts its own pixels from the bottom left. Callers get and give tap space."""

    name = "alttester"

    def __init__(self, link: Handle, screen: Rect, deadline: Deadline) -> None:
        self._link = link
        self._screen = screen
        self._deadline = deadline.plus(-0.05)  # so that our own account of a time-out is the answer

    async def ready(self) -> None:
        try:
            await self._link.ask(Ping(), self._deadline)
        except PodiumError as error:
            raise UndeliveredError.like(error) from None

    async def find(self, by: By, value: str) -> list[Found]:
        query = {"path": path_for(by, value), "cameraBy": "NAME", "cameraPath": "//"}
        data = await self._ask(Command("findObjects", {"by": by.upper(), **query, "enabled": True}))
        found, size, screen = parse_objects(data), await self._size(), self._screen

        def placed(each: Found) -> Found:
            x = round(each.object.x * screen.width / size.x)
            y = round((size.y - each.object.y) * screen.height / size.y)
            kind = each.object.type or None
            return Found(msgspec.structs.replace(each.object, x=x, y=y, type=kind), each.original)

        return [placed(each) for each in found]

    async def tap(self, target: Found) -> None:
        parameters = {"altObject": target.original, "count": 1, "interval": 0.1, "wait": True}
        await self._ask(Command("tapElement", parameters, gesture=True))

    async def swipe(self, start: Place, end: Place, ms: int) -> None:
        screen = self._screen
        for x, y in (start, end):
            if not screen.holds(Point(round(x), round(y))):
                raise invalid(
                    f"({x:g}, {y:g}) is outside the screen of {screen.width}x{screen.height}.",
                    "Use the coordinates of engine_inspect.",
                )
        try:
            size = await self._size()
        except PodiumError as error:
            raise UndeliveredError.like(error) from None
        first, last = (
            {"x": x * size.x / screen.width, "y": size.y - y * size.y / screen.height}
            for x, y in (start, end)
        )
        parameters = {"start": first, "end": last, "duration": ms / 1000, "wait": True}
        await self._ask(Command("swipe", parameters, gesture=True))

    async def call(self, target: Found, method: Method) -> object:
        usual = (name for start, name in _ASSEMBLIES.items() if method.component.startswith(start))
        parameters = {
            "altObject": target.original,
            "component": method.component,
            "method": method.name,
            "parameters": [json.dumps(value) for value in method.parameters],
            "typeofparameters": [],
            "assembly": method.assembly or next(usual),
        }
        return await self._ask(Command("callComponentMethodForObject", parameters))

    async def _size(self) -> _Size:
        try:
            size = msgspec.convert(await self._ask(Command("getApplicationScreenSize")), _Size)
        except msgspec.ValidationError as error:
            raise unreadable(error) from None
        if size.x <= 0 or size.y <= 0:
            raise unreadable("its screen has no size")
        return size

    async def _ask(self, command: Command) -> object:
        try:
            return await self._link.ask(command, self._deadline)
        except PodiumError as error:
            if error.code is Code.TIMEOUT:
                error.remediation = "Bring the game to the front: a paused one answers nothing."
            raise
