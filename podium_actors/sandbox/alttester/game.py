"""A Unity game with AltTester's SDK: its objects, and the commands that it answers."""

import asyncio
import inspect
import json
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

from podium_actors.sandbox.alttester.paths import GameError, GameObject, find

Request = dict[str, Any]


@dataclass(eq=False)
class Game:
    objects: list[GameObject]
    platform: str = "Android"
    app_name: str = "__default__"
    size: tuple[int, int] = (540, 1200)
    assembly: str = "Assembly-CSharp"  # of all its components
    reaches_relay: Callable[[], bool] = lambda: True
    paused: bool = False  # as in the background, where commands wait for the next frame
    takes_input: bool = True  # the build defines the symbol ALTTESTER
    quits_on: str | None = None  # a command after whose effect it leaves without an answer
    requests: list[Request] = field(default_factory=list)
    taps: list[GameObject] = field(default_factory=list)
    swipes: list[tuple[Request, Request, float]] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._root = GameObject("", children=self.objects)
        for number, each in enumerate(self._root.below(deep=True, active_only=False), 1):
            each.id = -2 * number  # what Unity makes at run time has a negative id

    async def answers(self, request: Request) -> AsyncIterator[object]:
        await self._admit(request)
        match request:
            case {"commandName": "getServerVersion"}:
                yield "2.3.3"
            case {"commandName": "getApplicationScreenSize"}:
                yield dict(zip("xy", map(float, self.size), strict=True))
            case {"commandName": "findObjects", "path": str(path), "enabled": bool(enabled)}:
                yield [self._wire(each) for each in find(self._root, path, active_only=enabled)]
            case {
                "commandName": "tapElement",
                "altObject": {"id": int(number)},
                "count": int(count),
            }:
                target = self._object(number)
                yield self._wire(target)
                await asyncio.sleep(0.02)  # it is played on later frames
                self.taps += [target] * count
                if request.get("wait"):
                    yield "Finished"
            case {"commandName": "swipe", "start": dict(start), "end": dict(end), "duration": secs}:
                yield "Ok"
                await asyncio.sleep(secs)
                self.swipes.append((start, end, secs))
                if request.get("wait"):
                    yield "Finished"
            case {"commandName": "callComponentMethodForObject", "altObject": {"id": int(number)}}:
                yield self._call(self._object(number), request)
            case _:
                raise GameError("invalidCommand", f"{request.get('commandName')} is not handled")

    async def _admit(self, request: Request) -> None:
        self.requests.append(request)
        while self.paused:  # noqa: ASYNC110 - set from another thread
            await asyncio.sleep(0.01)
        if request.get("commandName") in ("tapElement", "swipe") and not self.takes_input:
            raise GameError("unknownError", "ALTTESTERNotAddedAsDefineVariable")

    def _object(self, number: int) -> GameObject:
        for each in self._root.below(deep=True, active_only=False):
            if each.id == number:
                return each
        raise GameError("notFound", "no object has that id")

    def _call(self, target: GameObject, request: Request) -> object:
        if request.get("assembly") not in (self.assembly, "", None):
            raise GameError("assemblyNotFound", "no such assembly")
        if not request.get("assembly") or request["component"] not in target.components:
            raise GameError("componentNotFound", "no such component")
        if not (
            method := getattr(target.components[request["component"]], request["method"], None)
        ):
            raise GameError("methodNotFound", "no such method")
        if len(request["parameters"]) != len(inspect.signature(method).parameters):
            raise GameError("methodWithGivenParametersNotFound", "no such overload")
        try:
            parameters = [json.loads(text) for text in request["parameters"]]
        except (TypeError, ValueError):
            raise GameError("failedToParseMethodArguments", "each is JSON in a string") from None
        return method(*parameters)

    def _wire(self, each: GameObject) -> Request:
        return {
            "name": each.name, "id": each.id, "x": each.x, "y": each.y, "z": 0,
            "mobileY": self.size[1] - each.y, "type": "", "enabled": each.active,
            "worldX": float(each.x), "worldY": float(each.y), "worldZ": 0.0, "idCamera": 7,
            "transformId": each.id - 1, "transformParentId": 0,
        }  # fmt: skip
