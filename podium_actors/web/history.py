"""Going back and forward in a page's history, and knowing that it went."""

from typing import Literal

from podium_actors.bridges.page_travel import travel
from podium_actors.errors import Code, PodiumError
from podium_actors.web.page import Page

_UNSURE_LIMIT_S = 3.0
_SURE_LIMIT_S = 600.0  # the call's deadline ends it sooner


async def step(page: Page, direction: Literal["back", "forward"]) -> None:
    offset = -1 if direction == "back" else 1
    entry = await _entry(page, direction, offset)

    async def go() -> None:
        if entry is None:
            await page.evaluate(f"void setTimeout(() => history.go({offset}))")
        else:
            await page.command("Page.navigateToHistoryEntry", {"entryId": entry})

    if not await travel(page.evaluate, go, _UNSURE_LIMIT_S if entry is None else _SURE_LIMIT_S):
        raise PodiumError(
            Code.UNVERIFIABLE,
            f"The page had not gone {direction} after {_UNSURE_LIMIT_S:g} s: its history ends "
            "here, or that page is slow to load.",
            "Read location.href with webview_eval, or use the action goto.",
        )


async def _entry(page: Page, direction: str, offset: int) -> int | None:
    """None where the engine does not show its history, as only Chromium does."""
    try:
        history = await page.command("Page.getNavigationHistory")
    except PodiumError as error:
        if error.code not in (Code.COMMAND_FAILED, Code.UNSUPPORTED):
            raise
        return None
    if not 0 <= (index := history["currentIndex"] + offset) < len(history["entries"]):
        raise PodiumError(
            Code.NOT_FOUND, f"There is no page to go {direction} to.", "Use the action goto."
        )
    return int(history["entries"][index]["id"])
