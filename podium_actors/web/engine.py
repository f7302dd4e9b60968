"""A WebGL game that answers podium's commands through `window.__podiumEngine`."""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from podium_actors.formats.engine import By, Found, parse_objects, refusal, unreadable
from podium_actors.web.page import Page
from podium_actors.web.script import Script

Place = tuple[float, float]

_SCRIPT = Script(Path(__file__).with_name("engine.js"))
_NOT_JSON = (msgspec.DecodeError, RecursionError)


class Method(msgspec.Struct, frozen=True):
    component: str
    name: str
    parameters: Sequence[object]
    assembly: str | None = None


class PageEngine:
    """Coordinates are the bridge's own, in both directions."""

    name = "page"

    def __init__(self, page: Page) -> None:
        self._page = page

    async def present(self) -> bool:
        return bool(await _SCRIPT.call(self._page, "present"))

    async def ready(self) -> None:
        pass

    async def find(self, by: By, value: str) -> list[Found]:
        data = await self._send("findObjects", by=by, value=value)
        if isinstance(data, str):
            with suppress(*_NOT_JSON):
                data = msgspec.json.decode(data)
        return parse_objects(data)

    async def tap(self, target: Found) -> None:
        await self._send("tapObject", **{key: target.original[key] for key in ("id", "x", "y")})

    async def swipe(self, start: Place, end: Place, ms: int) -> None:
        (x1, y1), (x2, y2) = start, end
        await self._send("swipe", startX=x1, startY=y1, endX=x2, endY=y2, duration=ms)

    async def call(self, target: Found, method: Method) -> object:
        return await self._send(
            "callComponentMethod",
            id=target.original["id"],
            component=method.component,
            method=method.name,
            parameters=method.parameters,
        )

    async def _send(self, command: str, **parameters: object) -> object:
        sent = json.dumps({"commandName": command, **parameters})
        return data_of(command, await _SCRIPT.call(self._page, "send", sent))


def data_of(command: str, text: object) -> object:
    try:
        answer = msgspec.json.decode(str(text), type=dict[str, object])
    except _NOT_JSON as error:
        raise unreadable(error) from None
    if answer.get("error"):
        raise refusal(command, answer["error"])
    return answer.get("data")
