"""The actor under which every call runs, each in a task of its own."""

import itertools
from collections.abc import Awaitable, Callable, Iterable
from typing import Any, ClassVar, Generic

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.actor import PromptActor
from podium_actors.runtime.deadline import now
from podium_actors.runtime.mailbox import Message, R, Reply

MAX_CALLS = 2048

_numbers = itertools.count(1)


class CallInfo(msgspec.Struct, frozen=True):
    number: int
    tool: str
    udid: str | None
    began: float
    several: tuple[str, ...] = ()  # the devices of a matrix or a scenario

    @classmethod
    def begin(cls, tool: str, udid: str | None, several: Iterable[str] = ()) -> "CallInfo":
        return cls(next(_numbers), tool, udid, now(), tuple(several))

    @property
    def udids(self) -> tuple[str, ...]:
        return (self.udid,) if self.udid else self.several

    def __str__(self) -> str:
        return f"{self.tool} (call {self.number})"


class Run(Message[R], Generic[R], frozen=True):
    call: CallInfo
    work: Callable[[], Awaitable[R]]


class ListCalls(Message[list[CallInfo]], frozen=True):
    urgent: ClassVar[bool] = True


class Cancel(Message[None], frozen=True):
    urgent: ClassVar[bool] = True
    call: CallInfo
    reason: str | None = None


class CallsActor(PromptActor):
    """A task of ours is cancelled exactly once, so its `finally` blocks can await."""

    mailbox_capacity = MAX_CALLS

    def __init__(self) -> None:
        super().__init__()
        self._running: dict[CallInfo, Reply] = {}

    def react(self, message: Message[Any], reply: Reply) -> None:
        match message:
            case Run(call, work):
                # The server's own tools must get in: they are how an overload is seen and ended.
                if len(self._running) >= MAX_CALLS and not call.tool.startswith("server_"):
                    raise UndeliveredError(
                        Code.BUSY,
                        f"{MAX_CALLS} calls are running already.",
                        "Wait for some to end, or cancel them with server_cleanup.",
                    )
                self._running[call] = reply
                reply.when_over(lambda: self._running.pop(call))
                self.answer_from_task(reply, work)
            case ListCalls():
                reply.set(list(self._running))
            case Cancel(call, reason):
                why = f" ({excerpt(reason)})" if reason else ""
                if running := self._running.get(call):
                    running.fail(
                        PodiumError(
                            Code.CANCELLED,
                            f"{call} was cancelled{why}. Its earlier steps may have happened.",
                            "Look at the device (inspect_screen) before you repeat it.",
                        )
                    )
                reply.set()
