"""A page through mobilecli's in-app agent, which runs scripts and tells of no events."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

import msgspec

from podium_actors.bridges.cdp import Params, script_threw
from podium_actors.bridges.page_travel import assign, could_not_load, travel
from podium_actors.errors import Code, PodiumError, UndeliveredError

Call = Callable[[str, dict[str, object]], Awaitable[bytes]]

_LOAD_LIMIT_S = 30.0
# The agent takes a function's body. As text, the answer crosses its native bridge unchanged.
_BODY = """return (async () => {{
  try {{ return JSON.stringify({{value: await ({}
  )}}); }} catch (error) {{ return JSON.stringify({{thrown: String(error)}}); }}
}})()"""
_CAN_EVAL = '(() => { try { return (0, eval)("true"); } catch (error) { return false; } })()'


class MobilecliInspector:
    """A `page_link.Inspector`."""

    def __init__(self, call: Call, webview_id: str) -> None:
        self._call = call
        self._id = webview_id

    async def evaluate(self, expression: str, limit_s: float = 0) -> Any:  # noqa: ANN401, ARG002 - the agent has its own limit
        """Statements need `eval`. Where the page's policy forbids that, an expression works."""
        answer = await self._run(
            f"{_CAN_EVAL} ? (0, eval)({json.dumps(expression)}) : Promise.reject('no eval')"
        )
        if answer.get("thrown") == "no eval":
            answer = await self._run(expression.rstrip().rstrip(";"))
        if "thrown" in answer:
            raise script_threw(answer["thrown"])
        return answer.get("value")

    async def navigate(self, url: str) -> None:
        await self._load(lambda: assign(self.evaluate, url))

    async def reload(self) -> None:
        await self._load(lambda: self.evaluate("setTimeout(() => location.reload())"))

    async def send(self, method: str, params: Params = None) -> dict[str, Any]:  # noqa: ARG002
        raise _needs_inspector(method)

    async def keep(self, method: str, params: Params = None) -> None:  # noqa: ARG002
        raise _needs_inspector(method)

    async def add_script(self, source: str) -> None:  # noqa: ARG002
        raise _needs_inspector("A script that runs before the page's own")

    async def lost(self) -> PodiumError:
        """Never: each call is a request of its own."""
        return await asyncio.Future[PodiumError]()

    async def close(self) -> None:
        pass

    async def _load(self, go: Callable[[], Awaitable[object]]) -> None:
        if not await travel(self.evaluate, go, _LOAD_LIMIT_S):
            raise could_not_load(f"it had not left after {_LOAD_LIMIT_S:g} s")
        if await self.evaluate("location.protocol") == "chrome-error:":
            raise could_not_load("it shows the engine's error page")

    async def _run(self, expression: str) -> dict[str, Any]:
        params: dict[str, object] = {"id": self._id, "expression": _BODY.format(expression)}
        try:
            data = await self._call("device.webview.evaluate", params)
        except PodiumError as error:
            if isinstance(error, UndeliveredError) or error.code is not Code.COMMAND_FAILED:
                raise
            if "SyntaxError" in error.message:
                raise
            # The script's own errors come as data, so the page went or hangs.
            raise PodiumError(Code.LINK_LOST, error.message, "Try again.") from None
        try:
            return msgspec.json.decode(msgspec.json.decode(data, type=str), type=dict[str, Any])
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise PodiumError(
                Code.LINK_LOST, "The page gave no answer: it may have navigated.", "Try again."
            ) from None


def _needs_inspector(what: str) -> UndeliveredError:
    return UndeliveredError(
        Code.UNSUPPORTED,
        f"{what} needs the page's inspector, and this page is reached through mobilecli.",
        "Make the WebView inspectable in the app's debug build.",
    )
