"""What a tool is. The MCP listing and the reference are generated from this."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum
from typing import Any, TypeVar, get_type_hints

from pydantic import Field

from podium_actors.automation.steps import Timed
from podium_actors.formats.media.images import Picture
from podium_actors.models import Output
from podium_actors.tools.context import Context


class Effect(Enum):
    """A tool's worst action, as MCP's annotations. Clients approve tools by name."""

    READS = (("readOnlyHint", True),)  # MCP gives the next two no meaning here
    SETS = (("readOnlyHint", False), ("destructiveHint", False), ("idempotentHint", True))
    # A tap can pay or delete, whatever it was meant to do.
    ACTS = (("readOnlyHint", False), ("destructiveHint", True), ("idempotentHint", False))

    @property
    def annotations(self) -> dict[str, bool]:
        """Defaults are stated too, since clients differ on them. Any app may reach the network."""
        return {**dict(self.value), "openWorldHint": True}


class Arguments(Timed):
    pass


class OnDevice(Arguments):
    udid: str = Field(min_length=1)


class Backgroundable(Arguments):
    """With `background`, `dispatch` answers at once with a task's id, and the call goes on."""

    background: bool = False


class Result(Output):
    status: str = "ok"

    def picture(self) -> Picture | None:
        """An image to show to the caller beside the JSON."""
        return None

    def plain_text(self) -> str | None:
        """The whole result as text, where JSON would only add escapes."""
        return None


class Done(Result):
    ok: bool = True


A = TypeVar("A", bound=Arguments)
Handler = Callable[[A, Context], Awaitable[Result]]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    toolset: str
    effect: Effect
    arguments: type[Arguments]
    result: type[Result]
    handler: Handler[Any]


class Toolset:
    """A group of tools. A handler gives its name, docstring and annotations to its tool."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.tools: list[Tool] = []

    def tool(self, effect: Effect) -> Callable[[Handler[A]], Handler[A]]:
        def declare(handler: Handler[A]) -> Handler[A]:
            arguments, _, result = get_type_hints(handler).values()
            description = " ".join((inspect.getdoc(handler) or "").split())
            self.tools.append(
                Tool(handler.__name__, description, self.name, effect, arguments, result, handler)
            )
            return handler

        return declare
