"""One resident idb companion for a device, as a supervised link."""

import asyncio
import importlib.util
import tempfile
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic

from podium_actors.bridges.resident import ResidentLink, last_words
from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, R, Reply
from podium_actors.runtime.programs import NotInstalledError, Sought, program
from podium_actors.runtime.threads import offload, preload
from podium_actors.settings import Settings

if TYPE_CHECKING:
    from podium_actors.bridges.idb_grpc import Companion

START_LIMIT_S = 20.0
INSTALL_COMPANION = "Run `brew install facebook/fb/idb-companion`."
INSTALL_LIBRARY = "Run `pip install '.[ios]'` in the checkout."


class Use(Message[R], Generic[R], frozen=True):
    work: Callable[["Companion"], Awaitable[R]]
    limit_s: float | None  # beyond this the companion counts as wedged


class Idb:
    """Both halves of idb: the companion program, and the Python package that describes its RPCs."""

    def __init__(self, settings: Settings) -> None:
        self.companion = Sought(program("idb_companion", INSTALL_COMPANION, settings))
        self._has_library: bool | None = None

    async def has_library(self) -> bool:
        if self._has_library is None:
            self._has_library = await offload(lambda: bool(importlib.util.find_spec("idb")))
        return self._has_library

    async def require(self) -> Path:
        companion = await self.companion.require()
        if not await self.has_library():
            raise NotInstalledError.of("The Python package fb-idb", INSTALL_LIBRARY)
        return companion


class IdbLink(ResidentLink):
    def __init__(self, host: Host, idb: Idb, udid: str, *, simulator: bool) -> None:
        super().__init__(host, f"The idb companion of {udid}")
        self._idb = idb
        self._target = ["--udid", udid, "--only", "simulator" if simulator else "device"]
        self._folder: tempfile.TemporaryDirectory[str] | None = None
        self._companion: Companion | None = None

    async def started(self) -> None:
        companion = await self._idb.require()
        # Not under the state folder: macOS allows a socket's path about 100 bytes.
        self._folder = await offload(lambda: tempfile.TemporaryDirectory(prefix="idb-"))
        socket = str(Path(self._folder.name, "sock"))
        child = await self._launch(
            [companion, *self._target, "--grpc-domain-sock", socket, "--log-level", "info"]
        )
        try:
            await preload("podium_actors.bridges.idb_grpc")
        except Exception as error:  # noqa: BLE001 - protobuf has its own error for a wrong version
            why = f"fb-idb does not load ({excerpt(str(error), 160)})."
            raise self._cannot_run(why, INSTALL_LIBRARY) from None
        from podium_actors.bridges.idb_grpc import Companion  # noqa: PLC0415 - loaded just above

        remedy = f"Run `idb_companion {' '.join(self._target)}` in a terminal to see why."
        try:
            if not await asyncio.wait_for(child.prints('"grpc_path"'), START_LIMIT_S):
                raise self._cannot_run(last_words(child), remedy)
        except TimeoutError:
            raise self._cannot_run(f"it was not ready in {START_LIMIT_S:g} s.", remedy) from None
        self._companion = Companion(self._peer, socket, child.pid)

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Use):
            self.answer_from_task(reply, lambda: self._use(message))
        else:
            reply.set()

    async def stopping(self) -> None:
        if self._companion:
            self._companion.close()
        await super().stopping()
        if self._folder:
            await offload(self._folder.cleanup)

    async def _use(self, use: Use[R]) -> R:
        assert self._companion  # noqa: S101 - set in `started`
        try:
            async with asyncio.timeout(use.limit_s):
                return await use.work(self._companion)
        except TimeoutError:
            raise self._give_up(self._lost(f"did not answer within {use.limit_s:g} s")) from None
        except PodiumError as error:
            raise (self._give_up(error) if error.code is Code.LINK_LOST else error) from None
