"""The game on a device, through AltTester or through a bridge in its page."""

import asyncio
import json
from typing import Protocol

from podium_actors.bridges.alttester import AltTesterLink, Command, path_for
from podium_actors.bridges.resident import Ping
from podium_actors.devices.backends import Backend
from podium_actors.devices.device import Device
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.engine import By, Found, GameSize, in_tap_space, parse_size
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.supervision import Handle, Policy
from podium_actors.runtime.threads import offload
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


class Game(Backend, Protocol):
    async def find(self, by: By, value: str) -> list[Found]: ...
    async def tap(self, target: Found) -> None: ...
    async def swipe(self, start: Place, end: Place, ms: int) -> None: ...
    async def call(self, target: Found, method: Method) -> object: ...


class GameLinks:
    """A device's links to AltTester, by the name of the game."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._links: dict[str, Handle] = {}

    @property
    def running(self) -> list[str]:
        return [app for app, link in self._links.items() if link.state == "running"]

    async def to(self, app: str, settings: Settings) -> Handle:
        links, port, driver = self._links, settings.alttester_port, self._device.driver

        async def open_way() -> None:
            for backend in driver.host_ports.in_order:  # a simulator shares our loopback
                await backend.reach_host(port)

        unused = [links.pop(n) for n in list(links) if n != app and links[n].state == "idle"]
        await asyncio.gather(*(link.stop() for link in unused))
        if app not in links:
            links[app] = self._device.handle.child(
                "alttester",
                lambda: AltTesterLink(port, app, driver.unity_platform, open_way),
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
        size, width, height = await self._size(), self._screen.width, self._screen.height
        return await offload(lambda: in_tap_space(data, size, width, height), owner="engine")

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

    async def _size(self) -> GameSize:
        return parse_size(await self._ask(Command("getApplicationScreenSize")))

    async def _ask(self, command: Command) -> object:
        try:
            return await self._link.ask(command, self._deadline)
        except PodiumError as error:
            if error.code is Code.TIMEOUT:
                error.remediation = "Bring the game to the front: a paused one answers nothing."
            raise
