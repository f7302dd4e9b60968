"""Messages, the bounded mailbox that holds them, and the future that carries a reply."""

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from typing import Any, ClassVar, Generic, NoReturn, TypeVar

import msgspec
import pykka

from podium_actors.errors import Code, UndeliveredError

R = TypeVar("R")


class Message(msgspec.Struct, Generic[R], frozen=True):
    """A message whose reply is an `R`."""

    # Release and cancel must get in even when the mailbox is full, because they empty it.
    urgent: ClassVar[bool] = False


class Reply(pykka.Future[Any]):
    """Pykka's future, backed by asyncio's. The first answer wins; later ones are dropped."""

    def __init__(self) -> None:
        super().__init__()
        self.future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self._when_over: list[Callable[[], object]] = []

    def when_over(self, hook: Callable[[], object]) -> None:
        """Calls `hook` once it is answered or abandoned: at once, not a turn of the loop later."""
        if self.awaited:
            self._when_over.append(hook)
        else:
            hook()

    def settle(self) -> None:
        hooks, self._when_over = self._when_over, []
        for hook in hooks:
            hook()

    @property
    def awaited(self) -> bool:
        """False once answered, and once the asker was cancelled or ran out of time."""
        return not self.future.done()

    def get(self, *, timeout: float | None = None) -> NoReturn:
        raise TypeError(f"waiting {timeout} s for a reply would block the loop: use Handle.ask")

    def set(self, value: object = None) -> None:
        if self.awaited:
            self.future.set_result(value)
            self.settle()

    def set_exception(self, exc_info: Any = None) -> None:  # noqa: ANN401 - Pykka's private type
        if error := (exc_info or sys.exc_info())[1]:
            self.fail(error)

    def fail(self, error: BaseException) -> None:
        if self.awaited:
            self.future.set_exception(error)
            self.settle()


Letter = tuple[Message[Any], Reply | None]


class Mailbox:
    """First in, first out. When full it refuses all but urgent messages.

    While it is empty, a `taker` is handed each letter on arrival.
    """

    def __init__(self) -> None:
        self.owner = ""
        self.capacity = 0
        self.taker: Callable[[Message[Any], Reply | None], None] | None = None
        self._letters: deque[Letter] = deque()
        self._arrival: asyncio.Future[None] | None = None

    def __len__(self) -> int:
        return len(self._letters)

    def put(self, envelope: Any, /) -> None:  # noqa: ANN401 - Pykka's private type
        message, reply = envelope.message, envelope.reply_to
        if self.taker and not self._letters:
            self.taker(message, reply)
            return
        if len(self._letters) >= self.capacity:
            self._letters = deque((m, r) for m, r in self._letters if r is None or r.awaited)
        if len(self._letters) >= self.capacity and not message.urgent:
            raise UndeliveredError(
                Code.BUSY,
                f"{self.owner} already has {self.capacity} requests waiting.",
                "Send fewer calls at once, or see what is stuck with server_status.",
            )
        self._letters.append((message, reply))
        if self._arrival and not self._arrival.done():
            self._arrival.set_result(None)

    def get(self) -> Any:  # noqa: ANN401 - Pykka's hook is typed with its private envelope
        return self._letters.popleft()

    def empty(self) -> bool:
        return not self._letters

    async def next(self) -> Letter:
        while not self._letters:
            self._arrival = asyncio.get_running_loop().create_future()
            await self._arrival
        return self._letters.popleft()
