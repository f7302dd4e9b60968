"""The same without asyncio: the server runs in a thread of its own."""

from collections.abc import Awaitable, Callable, Mapping
from contextlib import ExitStack
from typing import Self, TypeVar

from anyio.from_thread import BlockingPortal, start_blocking_portal

from podium_actors.frontends.api.asynchronous import AsyncPodium, not_running
from podium_actors.frontends.api.verbs import FilePath, Result, Verbs
from podium_actors.frontends.outcomes import CallFailedError

__tracebackhide__ = True  # pytest then shows the test's own line

T = TypeVar("T")


class Podium:
    """Use it in `with`. Any thread may call it, and calls to different devices run at once."""

    def __init__(
        self,
        *,
        sandbox: int = 0,
        sandbox_ios: int = 0,
        project: FilePath | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        self._inner = AsyncPodium(
            sandbox=sandbox, sandbox_ios=sandbox_ios, project=project, environ=environ
        )
        self._portal: BlockingPortal | None = None

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            portal = stack.enter_context(start_blocking_portal())
            stack.enter_context(portal.wrap_async_context_manager(self._inner))
            self._portal, self._stack = portal, stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._portal = None
        self._stack.close()

    def call(self, tool: str, /, **arguments: object) -> Result:
        """Any tool. Raises `CallFailedError` unless the answer's status is "ok"."""
        return self.wait_on(lambda inner: inner.call(tool, **arguments))

    def device(self, udid: str | None = None) -> "Device":
        """With no `udid`: that of `ANDROID_SERIAL`, else the project's, else the only one."""
        return Device(self, self.wait_on(lambda inner: inner.device(udid)).udid)

    def devices(self) -> list["Device"]:
        """Those that are ready."""
        return [Device(self, one.udid) for one in self.wait_on(AsyncPodium.devices)]

    def wait_on(self, work: Callable[[AsyncPodium], Awaitable[T]]) -> T:
        """Runs `work` on the server's loop. Ctrl-C cancels it."""
        if self._portal is None:
            raise not_running()
        future = self._portal.start_task_soon(work, self._inner)
        try:
            return future.result()
        except CallFailedError as error:  # the way through the server's thread explains nothing
            raise error.with_traceback(None) from None
        finally:
            future.cancel()


class Device(Verbs[Result]):
    def __init__(self, podium: Podium, udid: str) -> None:
        super().__init__(udid)
        self._podium = podium

    def call(self, tool: str, /, **arguments: object) -> Result:
        return self._podium.wait_on(lambda inner: inner.call_on(self.udid, tool, arguments))
