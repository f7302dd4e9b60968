"""One page of Chromium, in a browser or in an Android WebView."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any, Self

from podium_actors.bridges.cdp import (
    CdpSession,
    Listener,
    Params,
    RefusedError,
    not_json,
    script_threw,
)
from podium_actors.bridges.cdp_frames import Frames
from podium_actors.bridges.websocket import Dial
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid

_LEFT = ("context was destroyed", "navigated or closed", "Cannot find default execution context")
_NOT_JSON = ("reference chain is too long", "couldn't be returned by value", "nested too deeply")
_PROBE_LIMIT_S = 1.0
_STUCK_S = 3.0
_ELSEWHERE = "data:text/html,"  # of no site, so it gets a process of its own
_PARSED = (
    "document.readyState !== 'loading' || "
    "new Promise(done => addEventListener('DOMContentLoaded', () => done()))"
)


class DialogOpenError(PodiumError):
    """A script's alert, confirm or prompt, which stops the page until it is answered."""


class CdpInspector:
    """A `page_link.Inspector`."""

    _session: CdpSession
    _setup: asyncio.Future[list[BaseException | None]]

    def __init__(self, peer: str, listener: Listener) -> None:
        self.dialog: dict[str, Any] | None = None  # as `Page.javascriptDialogOpening` told it
        self._peer = peer
        self._listener = listener
        self._crashed = False
        self._crashes = 0
        self._main_frame = ""
        self._commits = 0
        self._moves = 0  # within one document
        self._owed: list[tuple[str, Params]] = []  # to be kept once a crashed page runs again
        self._parsed = True
        self._news = asyncio.Event()
        self._frames = Frames(self.send)

    @classmethod
    async def open(
        cls,
        url: str,
        listener: Listener,
        *,
        dial: Dial | None = None,
        peer: str = "The page",
        kept: Mapping[str, Params] | None = None,
    ) -> Self:
        self = cls(peer, listener)
        self._session = await CdpSession.open(peer, url, self._heard, dial=dial)
        try:
            with suppress(_InterruptedError):  # a crashed page can still be loaded again
                await self.send("Inspector.enable")
            first: dict[str, Params] = {"Page.enable": None, **(kept or {})}
            sent = (self.keep(*command) for command in first.items())
            setup = self._setup = asyncio.gather(*sent, return_exceptions=True)
            # A stuck page must still be left. Later commands wait behind these in any case.
            await asyncio.wait([setup], timeout=_PROBE_LIMIT_S)
            for outcome in setup.result() if setup.done() else ():
                if outcome and not isinstance(outcome, DialogOpenError):
                    raise outcome  # noqa: TRY301 - to be closed like any other failure
        except BaseException:
            await self.close()
            raise
        return self

    async def send(
        self, method: str, params: Params = None, session: str | None = None
    ) -> dict[str, Any]:
        try:
            return await self._session.send(method, params, session)
        except RefusedError as error:
            if any(words in error.reason for words in _LEFT):
                raise PodiumError(
                    Code.LINK_LOST, f"{self._peer} navigated during the call.", "Try again."
                ) from None
            raise
        except PodiumError as error:
            if self.dialog and error.code is Code.NOT_ACTIONABLE:
                raise DialogOpenError.like(error) from None
            if self._crashed:
                raise _InterruptedError.like(error) from None
            raise

    async def keep(self, method: str, params: Params = None) -> None:
        """Chromium carries a session's state over navigations by itself."""
        if not self._crashed:
            with suppress(_InterruptedError):
                await self.send(method, params)
                return
        self._owed.append((method, params))

    async def evaluate(self, expression: str, limit_s: float, owners: Sequence[str] = ()) -> Any:  # noqa: ANN401
        """In the main frame, or in the one that `owners` lead to."""
        self.require_running()
        context = await self._frames.context(owners)
        params = {
            **context.params,
            "expression": expression,
            "returnByValue": True,
            "awaitPromise": True,
            "timeout": limit_s * 1000 + 50,  # ends an endless loop just after its caller has left
        }
        try:
            answer = await self.send("Runtime.evaluate", params, context.session)
        except RefusedError as error:
            if not any(words in error.reason for words in _NOT_JSON):
                raise
            raise not_json(error.reason) from None
        if thrown := answer.get("exceptionDetails"):
            what = thrown.get("exception") or {}
            words = what.get("description") or str(what.get("value", thrown.get("text")))
            raise script_threw(words.partition("\n    at ")[0])
        result = answer.get("result") or {}
        return result.get("value", result.get("unserializableValue"))

    async def add_script(self, source: str) -> None:
        await self.keep("Page.addScriptToEvaluateOnNewDocument", {"source": source})

    async def navigate(self, url: str) -> None:
        async def go() -> bool:
            try:
                answer = await self.send("Page.navigate", {"url": url})
            except RefusedError as error:
                raise invalid(
                    f"{self._peer} cannot open that URL: {error.reason}.",
                    "Give a whole URL, such as https://example.com/.",
                ) from None
            if answer.get("isDownload"):
                raise PodiumError(
                    Code.COMMAND_FAILED,
                    f"{self._peer} stays where it was: the URL is a download.",
                    "Give the URL of a page.",
                )
            # A status of 400 or more with no body is still the server's answer.
            if (why := answer.get("errorText")) and "HTTP_RESPONSE_CODE" not in why:
                raise PodiumError(
                    Code.COMMAND_FAILED,
                    f"{self._peer} could not load the URL: {why}.",
                    "Check the URL, and that its server runs.",
                )
            return "loaderId" in answer  # else only the fragment changed

        if not self._setup.done():
            await self._leave_if_stuck()
        await self._load(go)

    async def reload(self) -> None:
        async def go() -> bool:
            await self.send("Page.reload")
            return True

        await self._load(go)

    async def go_to_entry(self, entry: int) -> None:
        """Of the history."""

        async def go() -> bool:
            await self.send("Page.navigateToHistoryEntry", {"entryId": entry})
            return True

        await self._load(go, may_stay=True)

    async def lost(self) -> PodiumError:
        return await self._session.lost()

    async def close(self) -> None:
        await self._session.close()

    def require_running(self) -> None:
        """Chromium would leave the call unanswered."""
        if self._crashed:
            raise UndeliveredError(
                Code.UNREADABLE, self._crash().message, self._crash().remediation
            )
        if self.dialog:
            raise DialogOpenError.like(self._blocked())

    async def _load(self, go: Callable[[], Awaitable[bool]], *, may_stay: bool = False) -> None:
        await self._unstick()
        before, moves, crashes = self._commits, self._moves, self._crashes
        try:
            loads = await go()
        except DialogOpenError:
            if self._commits == before:  # it asks whether to leave
                raise
            return
        if self._owed:
            await self._catch_up()
        elif loads:
            while self._commits == before or not self._parsed:
                # A dialog is the new document's own, and holds up its parsing.
                if self.dialog or (may_stay and self._moves != moves):
                    return
                if self._crashed and self._crashes != crashes:
                    raise self._crash()
                self._news.clear()
                await self._news.wait()

    async def _catch_up(self) -> None:
        """A connection that began after a crash hears of no loading, so it asks."""
        owed, self._owed, self._crashed = self._owed, [], False
        for method, params in owed:
            await self.send(method, params)
        await self.evaluate(_PARSED, _PROBE_LIMIT_S)

    async def _unstick(self) -> None:
        """A script that never ends would hold up the next document of the same site too."""
        if self.dialog:
            await self.send("Page.handleJavaScriptDialog", {"accept": False})
        elif not self._crashed:
            probe = self.send("Runtime.evaluate", {"expression": "0"})
            try:
                await asyncio.wait_for(probe, _PROBE_LIMIT_S)
            except TimeoutError:
                with suppress(TimeoutError, PodiumError):
                    await asyncio.wait_for(self.send("Runtime.terminateExecution"), _PROBE_LIMIT_S)
            except PodiumError:
                pass

    async def _leave_if_stuck(self) -> None:
        """A connection that began after a page stuck cannot end its script."""
        await asyncio.wait([self._setup], timeout=_STUCK_S)
        if not self._setup.done():
            await self.send("Page.navigate", {"url": _ELSEWHERE})
            await asyncio.wait([self._setup])

    def _heard(self, method: str, params: dict[str, Any]) -> None:
        match method:
            case "Page.frameNavigated" if "parentId" not in params["frame"]:
                self._main_frame = params["frame"]["id"]
                self._commits += 1
                self._parsed = params.get("type") == "BackForwardCacheRestore"
                self._crashed = False
            case "Page.navigatedWithinDocument":
                self._moves += 1
            case "Target.detachedFromTarget":
                self._frames.detached(params["sessionId"])
            case "Page.domContentEventFired":
                self._parsed = True
            case "Page.frameStoppedLoading" if params["frameId"] == self._main_frame:
                self._parsed = True
            case "Page.javascriptDialogOpening":
                self.dialog = params
                self._session.abandon_calls(self._blocked())
            case "Page.javascriptDialogClosed":
                self.dialog = None
            case "Inspector.targetCrashed":
                self._crashed, self.dialog = True, None
                self._crashes += 1
                self._session.abandon_calls(self._crash())
            case "Inspector.targetReloadedAfterCrash":
                self._crashed = False
        self._news.set()
        self._listener(method, params)

    def _crash(self) -> PodiumError:
        return PodiumError(
            Code.LINK_LOST,
            f"{self._peer} has crashed.",
            "Load it again, with webview_navigate or open_url.",
        )

    def _blocked(self) -> PodiumError:
        dialog = self.dialog or {}
        return PodiumError(
            Code.NOT_ACTIONABLE,
            f"{self._peer} is stopped by its {dialog.get('type')} dialog: "
            f"{excerpt(dialog.get('message', ''), 120)}",
            "Answer it first, with handle_alert.",
        )


class _InterruptedError(PodiumError):
    """The page crashed under a command."""
