"""Entering frames of other origins, which Chromium keeps in this process or in another."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple, Protocol

from podium_actors.bridges.cdp import Params, RefusedError
from podium_actors.errors import Code, PodiumError


class Send(Protocol):
    async def __call__(
        self, method: str, params: Params = None, session: str | None = None
    ) -> dict[str, Any]: ...


class Context(NamedTuple):
    session: str | None = None
    id: int | None = None

    @property
    def params(self) -> dict[str, object]:
        return {} if self.id is None else {"contextId": self.id}


class Frames:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._sessions: dict[str, str] = {}  # by frame

    async def context(self, owners: Sequence[str]) -> Context:
        """Each expression gives a frame's element, in the frame before it."""
        context = Context()
        for owner in owners:
            context = await self._enter(context, await self._frame_id(context, owner))
        return context

    def detached(self, session: str) -> None:
        self._sessions = {frame: s for frame, s in self._sessions.items() if s != session}

    async def _frame_id(self, outer: Context, owner: str) -> str:
        found = await self._send(
            "Runtime.evaluate", {"expression": owner, **outer.params}, outer.session
        )
        element = {"objectId": found["result"].get("objectId", "")}
        node = (await self._send("DOM.describeNode", element, outer.session))["node"]
        await self._send("Runtime.releaseObject", element, outer.session)
        if "frameId" not in node:
            raise PodiumError(Code.NOT_FOUND, "The frame has no document.", "Try again.")
        return str(node["frameId"])

    async def _enter(self, outer: Context, frame: str) -> Context:
        if frame not in self._sessions:
            with suppress(RefusedError):  # it is in another process
                world = {"frameId": frame, "worldName": "podium"}
                made = await self._send("Page.createIsolatedWorld", world, outer.session)
                return Context(outer.session, made["executionContextId"])
            target = {"targetId": frame, "flatten": True}
            self._sessions[frame] = (await self._send("Target.attachToTarget", target))["sessionId"]
        return Context(self._sessions[frame])
