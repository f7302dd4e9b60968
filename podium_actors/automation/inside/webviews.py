"""What the WebView tools do: choose a page, then read it, or act on it once."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import TypeVar

from podium_actors.automation.inside.pages import OpenPage, open_page
from podium_actors.devices.backends import Backends
from podium_actors.devices.device import Device, Observer, Operator
from podium_actors.devices.pages import HostedPage, web_views
from podium_actors.errors import Code, PodiumError, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from podium_actors.web.evaluation import Evaluated, run_script
from podium_actors.web.page import Page

T = TypeVar("T")

_CHOICE_LIFE_S = 1.0
_ADDRESS_LIMIT_S = 2.0
_HEAD_START_S = 0.02  # so that the page's own account of a hang is the one given


class _LastChoice:
    """A device's only visible page, and until when a script goes there without a new listing."""

    def __init__(self, _: Device) -> None:
        self.hosted: HostedPage | None = None
        self.until = Deadline.after(0)


class _Chosen:
    """The route is settled by then, so there is no other backend to try."""

    name = "page"

    async def ready(self) -> None:
        pass


async def choose_page(observer: Observer, webview_id: str | None) -> OpenPage:
    """A hidden page never stands in for a WebView that is shown but cannot be inspected."""
    opened = await open_page(observer, webview_id)
    if not (webview_id or opened.hosted.visible) and await _shows_a_webview(observer):
        raise PodiumError(
            Code.UNSUPPORTED,
            "The WebView on the screen cannot be inspected, or does not answer; only hidden "
            "pages can.",
            f"{observer.driver.pages.lacking} For a hidden page, give its webviewId.",
            candidates=[{"id": page.id, "title": page.title[:80]} for page in opened.listed[:10]],
        )
    return opened


async def _shows_a_webview(observer: Observer) -> bool:
    if not observer.driver.screen.in_order:
        return False
    return bool(web_views(await observer.native_screen()))


async def act_on(operator: Operator, hosted: HostedPage, work: Callable[[Page], Awaitable[T]]) -> T:
    """At most once: if the page hangs, navigates or crashes meanwhile, the outcome is unknown."""
    page = hosted.page.until(operator.deadline.plus(-_HEAD_START_S))
    return (await operator.write(Backends(_Chosen()), lambda _: work(page), abortable=True)).value


async def evaluate(
    operator: Operator, webview_id: str | None, source: str
) -> tuple[HostedPage, Evaluated]:
    """Scripts come in bursts, and a listing costs more than one, so a fresh choice is reused."""
    last = operator.device.part(_LastChoice)
    if (hosted := last.hosted) and not last.until.passed and webview_id in (None, hosted.id):
        with suppress(UndeliveredError):  # it has been hidden or closed, and nothing ran
            return hosted, await act_on(
                operator, hosted, lambda page: run_script(page, source, only_if_shown=True)
            )
    last.hosted = None
    opened = await choose_page(operator, webview_id)
    if [page for page in opened.listed if page.visible] == [opened.hosted]:
        last.hosted, last.until = opened.hosted, Deadline.after(_CHOICE_LIFE_S)
    return opened.hosted, await act_on(operator, opened.hosted, lambda p: run_script(p, source))


async def address_of(page: Page) -> str | None:
    """None if the page has already moved on, or is busy: it did arrive."""
    with suppress(PodiumError):
        return str(await page.until(Deadline.after(_ADDRESS_LIMIT_S)).evaluate("location.href"))
    return None
