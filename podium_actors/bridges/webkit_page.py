"""One page of WebKit, whose target is swapped for another whenever it changes site."""

import asyncio
import json
import secrets
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from podium_actors.bridges.cdp import Listener, Params, RefusedError, not_json, script_threw
from podium_actors.bridges.page_travel import assign, could_not_load
from podium_actors.bridges.webkit_pulse import Pulse
from podium_actors.bridges.webkit_session import Channel, TooLongError, WebKitSession
from podium_actors.errors import Code, PodiumError, UndeliveredError

_PEER = "The page"
_FIRST_TARGET_LIMIT_S, _TARGET_LIMIT_S = 1.0, 5.0
_DETACHING_S = 0.2
_HANDOVER_S = 1.0  # in which a redirect to a third site gets its own target
_ERROR_PAGE_S = 0.5
_DROPPED = "the load failed, or the app refused it"
_PIECE = 8_000  # characters, each of which may take 14 once it has been escaped twice
_BOOTSTRAP = "Page.setBootstrapScript"
_GONE = ("Missing injected script", "Could not find object", "Missing execution context")


@dataclass
class _Load:
    """What is known of the latest load that we began."""

    may_be_blank: bool = True
    requests: dict[str, str] = field(default_factory=dict)  # for the main document, by target
    committed: bool = False
    parsed: bool = False
    failure: str = ""
    dropped: bool = False  # its new target went before it committed, and none has taken over


class WebKitInspector:
    """A `page_link.Inspector`."""

    def __init__(self, channel: Channel, listener: Listener) -> None:
        self._listener = listener
        self._session = WebKitSession(_PEER, channel, self._heard)
        self._pulse = Pulse(_PEER, self._session)
        self._target: str | None = None
        self._provisional: set[str] = set()
        self._kept: dict[str, Params] = {}
        self._scripts: list[str] = []
        self._chores: set[asyncio.Task[None]] = set()
        self._news = asyncio.Event()
        self._loading = _Load()

    @classmethod
    async def open(cls, attach: Callable[[], Awaitable[Channel]], listener: Listener) -> Self:
        """An inspector that comes on the heels of another, even our own, may be left out or cut."""
        channel = await attach()
        try:
            return await cls._attach(channel, listener, _FIRST_TARGET_LIMIT_S)
        except PodiumError as error:
            if error.code not in (Code.UNREADABLE, Code.LINK_LOST):
                raise
        await asyncio.sleep(_DETACHING_S)
        return await cls._attach(await attach(), listener, _TARGET_LIMIT_S)

    @classmethod
    async def _attach(cls, channel: Channel, listener: Listener, within_s: float) -> Self:
        self = cls(channel, listener)
        try:
            self._in_background(self._wake_when_lost())
            await self._current(within_s)
            with suppress(RefusedError):  # so that a new target is set up before its scripts run
                await self._session.send(None, "Target.setPauseOnStart", {"pauseOnStart": True})
            self._pulse.greet(await self._current(), "Page.enable")
            self._kept["Page.enable"] = None
        except BaseException:
            await self.close()
            raise
        return self

    async def send(self, method: str, params: Params = None) -> dict[str, Any]:
        await self._pulse.require()
        target = await self._current()
        with self._pulse.awaited(target):
            try:
                return await self._session.send(target, method, params)
            except UndeliveredError:
                if self._target == target:
                    raise
            return await self._session.send(await self._current(), method, params)

    async def keep(self, method: str, params: Params = None) -> None:
        # WebKit refuses to enable some domains twice.
        if method not in self._kept or self._kept[method] != params:
            await self.send(method, params)
            self._kept[method] = params
            for target in self._provisional:
                self._in_background(self._session.send(target, method, params))

    async def add_script(self, source: str) -> None:
        """A page has one bootstrap script, so it holds them all."""
        scripts = [*self._scripts, f"try {{\n{source}\n}} catch (e) {{ console.error(e); }}"]
        await self.keep(_BOOTSTRAP, {"source": "\n".join(scripts)})
        self._scripts = scripts

    async def evaluate(self, expression: str, limit_s: float = 0) -> Any:  # noqa: ANN401, ARG002 - WebKit cannot end a script
        try:
            result = await self._script("Runtime.evaluate", {"expression": expression})
        except TooLongError:
            uploaded = await self._upload(expression)
            result = await self._script("Runtime.evaluate", {"expression": uploaded})
        if handle := result.get("objectId"):
            result = await self._by_value(handle, promise=result.get("className") == "Promise")
        if result.get("value") is None and result.get("type") in ("number", "bigint"):
            return result.get("description")
        return result.get("value")

    async def navigate(self, url: str) -> None:
        """By script, since `Page.navigate` is gone from recent releases."""
        await self._load(lambda: assign(self.evaluate, url), _Load(url.startswith("about:")))

    async def reload(self) -> None:
        async def go() -> bool:
            await self.send("Page.reload")
            return True

        await self._load(go, _Load())

    async def lost(self) -> PodiumError:
        return await self._session.lost()

    async def close(self) -> None:
        for chore in self._chores:
            chore.cancel()
        await self._session.close()

    async def _script(self, method: str, params: Params) -> dict[str, Any]:
        try:
            answer = await self.send(method, params)
        except RefusedError as error:
            if any(words in error.reason for words in _GONE):
                raise _navigated() from None
            raise not_json(error.reason) from None
        result: dict[str, Any] = answer.get("result") or {}
        if answer.get("wasThrown"):
            raise script_threw(result.get("description", result.get("value")))
        return result

    async def _by_value(self, handle: str, *, promise: bool) -> dict[str, Any]:
        """`Runtime.evaluate` does not wait for a promise, and by value it would be `{}`."""
        try:
            if promise:
                settled = {"promiseObjectId": handle, "returnByValue": True}
                return await self._script("Runtime.awaitPromise", settled)
            itself = {"objectId": handle, "functionDeclaration": "function () { return this; }"}
            return await self._script("Runtime.callFunctionOn", {**itself, "returnByValue": True})
        except UndeliveredError:  # but the script has run
            raise _navigated() from None
        finally:
            self._in_background(self.send("Runtime.releaseObject", {"objectId": handle}))

    async def _upload(self, source: str) -> str:
        """Sends a long script in pieces, and returns the expression that runs it."""
        slot = f'globalThis[Symbol.for("podium.upload.{secrets.token_hex(4)}")]'
        pieces = [source[at : at + _PIECE] for at in range(0, len(source), _PIECE)]
        for piece in pieces:
            await self.evaluate(f"({slot} = {slot} || []).push({json.dumps(piece)})")
        if await self.evaluate(f"({slot} || []).length") != len(pieces):
            raise UndeliveredError.like(_navigated())
        return f'(0, eval)((pieces => (delete {slot}, pieces.join("")))({slot}))'

    async def _load(self, go: Callable[[], Awaitable[bool]], load: _Load) -> None:
        await self.keep("Network.enable")  # nothing else tells of a load that fails
        self._loading = load
        if await go():
            await self._until(lambda: bool(load.failure) or load.parsed)
        if load.failure:
            with suppress(TimeoutError):  # a late error page would cut the next call short
                await asyncio.wait_for(self._until(lambda: load.parsed), _ERROR_PAGE_S)
            raise could_not_load(load.failure)

    async def _give_up_on(self, load: _Load) -> None:
        """A load from another site that fails ends its target, and says no more."""
        await asyncio.sleep(_HANDOVER_S)
        if load.dropped and not load.committed:
            load.failure = _DROPPED
            self._news.set()

    async def _current(self, within_s: float = _TARGET_LIMIT_S) -> str:
        if self._target is None:
            with suppress(TimeoutError):
                async with asyncio.timeout(within_s):
                    await self._until(lambda: self._target is not None)
        if self._target is None:
            error = UndeliveredError(
                Code.UNREADABLE,
                f"{_PEER} offers no target: it has crashed, or another inspector holds it.",
                "Close Safari's Web Inspector for it, or have the app load it again.",
            )
            await self._session.close()  # the next call attaches afresh
            raise error
        return self._target

    async def _until(self, holds: Callable[[], bool]) -> None:
        while not holds():
            if self._session.over:
                raise await self.lost()
            self._news.clear()
            await self._news.wait()

    async def _wake_when_lost(self) -> None:
        await self.lost()
        self._news.set()

    def _heard(self, target: str | None, method: str, params: dict[str, Any]) -> None:
        if target is None:
            self._follow_targets(method, params)
        elif target == self._target or target in self._provisional:
            self._follow_loading(target, method, params)
            self._listener(method, params)
        self._news.set()

    def _follow_targets(self, method: str, params: dict[str, Any]) -> None:
        match method:
            case "Target.targetCreated":
                info = params["targetInfo"]
                target, is_page = info["targetId"], info.get("type") == "page"
                if is_page and info.get("isProvisional"):
                    self._provisional.add(target)
                elif is_page:
                    self._target = target
                # Tasks start in order, so all of these are sent before the target runs.
                for kept, given in self._kept.items() if is_page else ():
                    self._in_background(self._session.send(target, kept, given))
                if info.get("isPaused"):
                    resume = self._session.send(None, "Target.resume", {"targetId": target})
                    self._in_background(resume)
            case "Target.didCommitProvisionalTarget" if params["newTargetId"] in self._provisional:
                self._target = params["newTargetId"]
                self._provisional.discard(params["newTargetId"])
                self._session.abandon(_navigated(), params["oldTargetId"])
            case "Target.targetDestroyed":
                target = params["targetId"]
                if target in self._provisional:
                    self._provisional.remove(target)
                    self._loading.dropped = not self._provisional
                    self._in_background(self._give_up_on(self._loading))
                elif target == self._target:
                    self._target = None
                    words = f"{_PEER} navigated, crashed or closed during the call."
                    self._session.abandon(PodiumError(Code.LINK_LOST, words, "Try again."), target)

    def _follow_loading(self, target: str, method: str, params: dict[str, Any]) -> None:
        load = self._loading
        match method:
            case "Page.frameNavigated" if "parentId" not in params["frame"]:
                if params["frame"].get("url") == "about:blank" and not load.may_be_blank:
                    load.failure = load.failure or _DROPPED  # this is the app's error page
                load.committed = True
                self._session.abandon(_navigated(), target, "Runtime.awaitPromise")
            case "Page.domContentEventFired" | "Page.loadEventFired":
                load.parsed = load.committed
            case "Network.requestWillBeSent" if params.get("type") == "Document":
                # The first of each target: any later one is a frame's.
                if not load.committed and params["request"]["url"] != "about:blank":
                    load.requests.setdefault(target, params["requestId"])
                    load.dropped = False
            case "Network.loadingFailed" if load.requests.get(target) == params["requestId"]:
                if not (params.get("canceled") or load.committed):
                    load.failure = str(params.get("errorText") or _DROPPED)

    def _in_background(self, work: Coroutine[Any, Any, object]) -> None:
        async def whatever_comes() -> None:
            with suppress(PodiumError):
                await work

        chore = asyncio.create_task(whatever_comes())
        self._chores.add(chore)
        chore.add_done_callback(self._chores.discard)
        chore.add_done_callback(lambda _: work.close())


def _navigated() -> PodiumError:
    return PodiumError(Code.LINK_LOST, f"{_PEER} navigated during the call.", "Try again.")
