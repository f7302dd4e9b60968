"""A web page, whichever engine shows it and whichever route reaches it."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from podium_actors.runtime.deadline import Deadline

Listener = Callable[[str, dict[str, Any]], None]  # an event's method and parameters


class Page(Protocol):
    """Every failure is a `PodiumError`, and leaves the page usable for the next call.

    A script that throws is COMMAND_FAILED, a page that navigates or crashes in mid-call is
    LINK_LOST, one that hangs is TIMEOUT, and what a route cannot do is UNSUPPORTED.
    """

    def until(self, deadline: Deadline) -> "Page":
        """The same page, with calls that end by then."""

    async def evaluate(self, expression: str) -> Any:  # noqa: ANN401 - any JSON
        """Its value as JSON in the main frame, once a promise has settled. Undefined is None."""

    async def on_new_document(self, source: str) -> None:
        """Runs before the page's own scripts from the next load on. A repeat adds nothing."""

    async def navigate(self, url: str) -> None:
        """Returns once the new document has been parsed."""

    async def reload(self) -> None:
        """As `navigate`."""

    async def command(
        self, method: str, params: Mapping[str, object] | None = None
    ) -> dict[str, Any]:
        """For what both inspector protocols spell alike, such as `Network.getResponseBody`."""

    async def keep(self, method: str, params: Mapping[str, object] | None = None) -> None:
        """A command whose effect must outlast navigation and reconnection: `Network.enable`."""

    def listen(self, listener: Listener) -> Callable[[], None]:
        """Hears the events of the enabled domains. Returns the function that unsubscribes."""
