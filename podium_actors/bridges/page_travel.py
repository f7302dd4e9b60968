"""Moving a page by script alone, for the routes and the moves that have no command."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid
from podium_actors.runtime.deadline import Deadline

Evaluate = Callable[[str], Awaitable[Any]]

_POLL_S = 0.03
# Differs after any move, also one within the document that leaves the URL as it was.
_WHERE = """(() => {
  const key = Symbol.for("podium.moves");
  if (!(key in window)) {
    window[key] = 0;
    addEventListener("popstate", () => window[key]++);
  }
  return [document.readyState, performance.timeOrigin, window[key]];
})()"""
_ASSIGN = """(text => {
  let url;
  try { url = new URL(text); } catch (error) { return "invalid"; }
  if (url.protocol === "data:") return "refused";
  const bare = (href) => href.split("#")[0];
  const within = url.href.includes("#") && bare(url.href) === bare(location.href);
  if (within) location.href = url.href;
  else setTimeout(() => { location.href = url.href; });
  return within ? "arrived" : "leaving";
})"""


async def assign(evaluate: Evaluate, url: str) -> bool:
    """Whether a new document is on its way, as it is unless only the fragment changed."""
    outcome = await evaluate(f"{_ASSIGN}({json.dumps(url)})")
    if outcome == "invalid":
        raise invalid(
            "The page cannot open that URL.", "Give a whole URL, such as https://example.com/."
        )
    if outcome == "refused":
        raise UndeliveredError(
            Code.UNSUPPORTED, "A page cannot send itself to a data: URL.", "Serve it over HTTP."
        )
    return bool(outcome == "leaving")


async def travel(evaluate: Evaluate, go: Callable[[], Awaitable[object]], within_s: float) -> bool:
    """Whether the page left in time, or `go` says False: that it need not. Awaits the parsing."""
    before = (await evaluate(_WHERE))[1:]
    try:
        if await go() is False:
            return True
    except PodiumError as error:
        if error.code is not Code.LINK_LOST:  # else it may have left before it could answer
            raise
    until = Deadline.after(within_s)
    while True:
        try:
            state, *where = await evaluate(_WHERE)
        except PodiumError as error:
            if error.code not in (Code.LINK_LOST, Code.COMMAND_FAILED) or until.passed:
                raise
        else:
            if where != before and state != "loading":
                return True
            if where == before and until.passed:
                return False
        await asyncio.sleep(_POLL_S)


def could_not_load(why: str) -> PodiumError:
    return PodiumError(
        Code.COMMAND_FAILED,
        f"The page could not load the URL: {excerpt(why).rstrip('.')}.",
        "Check the URL, and that its server runs.",
    )
