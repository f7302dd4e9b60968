"""A server inside this process, for asyncio."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Mapping
from contextlib import AsyncExitStack, ExitStack
from typing import Any, Self

from podium_actors.errors import invalid
from podium_actors.frontends import views
from podium_actors.frontends.api.verbs import FilePath, Result, Verbs
from podium_actors.frontends.cli import MAX_SANDBOX_PHONES
from podium_actors.frontends.desk import Desk, Request, open_desk
from podium_actors.frontends.outcomes import Payload, checked
from podium_actors.frontends.serving import environment
from podium_actors.frontends.terminal.verb import is_number


class AsyncPodium:
    """Use it in `async with`. Calls to different devices run at once."""

    def __init__(
        self,
        *,
        sandbox: int = 0,
        sandbox_ios: int = 0,
        project: FilePath | None = None,
        environ: Mapping[str, str] | None = None,
    ) -> None:
        """`environ` adds to the process's environment, as in `{"PODIUM_TIMEOUT_MS": "9000"}`."""
        self._environ = dict(environ or {})
        settings = {**os.environ, **self._environ}
        self._phones = (
            _stand_ins("sandbox", sandbox, settings),
            _stand_ins("sandbox_ios", sandbox_ios, settings),
        )
        if project is not None:
            self._environ["DEVICETOOLS_CONFIG"] = os.path.abspath(project)  # noqa: PTH100
        self._desk: Desk | None = None

    async def __aenter__(self) -> Self:
        async with AsyncExitStack() as stack:
            phones = ExitStack()
            stack.push_async_callback(asyncio.to_thread, phones.close)
            environ = await asyncio.to_thread(phones.enter_context, environment(*self._phones))
            self._desk = await stack.enter_async_context(open_desk({**environ, **self._environ}))
            self._stack = stack.pop_all()
        return self

    async def __aexit__(self, *_: object) -> None:
        self._desk = None
        await self._stack.aclose()

    async def call(self, tool: str, /, **arguments: object) -> Result:
        """Any tool. Raises `CallFailedError` unless the answer's status is "ok"."""
        return await self.call_on(None, tool, arguments)

    async def device(self, udid: str | None = None) -> "AsyncDevice":
        """With no `udid`: that of `ANDROID_SERIAL`, else the project's, else the only one."""
        if udid is not None and not udid:  # an unset variable must not mean "whichever there is"
            raise invalid("The device's id is empty.", "Give an id, or none at all.")
        return AsyncDevice(self, udid or await self._open.usual_device())

    async def devices(self) -> list["AsyncDevice"]:
        """Those that are ready."""
        listed = (await views.devices(self._open.services))["devices"]
        return [AsyncDevice(self, one["udid"]) for one in listed if one["ready"]]

    async def call_on(self, udid: str | None, tool: str, arguments: Mapping[str, object]) -> Result:
        request = Request(tool, _plain(arguments), udid)
        return Result(checked(await self.answer(request, lambda _: None)))

    async def answer(self, request: Request, progress: Callable[[str], None]) -> Payload:
        return await self._open.answer(request, progress)

    @property
    def _open(self) -> Desk:
        if self._desk is None:
            raise not_running()
        return self._desk


class AsyncDevice(Verbs[Coroutine[Any, Any, Result]]):
    def __init__(self, podium: AsyncPodium, udid: str) -> None:
        super().__init__(udid)
        self._podium = podium

    def call(self, tool: str, /, **arguments: object) -> Coroutine[Any, Any, Result]:
        return self._podium.call_on(self.udid, tool, arguments)


def not_running() -> Exception:
    return invalid("The server is not running.", "Use it inside its `with` statement.")


def _stand_ins(name: str, given: object, settings: Mapping[str, str]) -> int:
    """As on the command line, so that whoever has exported the variable meets no real device."""
    variable = f"PODIUM_{name.upper()}"
    if not given and (text := settings.get(variable, "").strip()):
        name, given = variable, int(text) if is_number(text) else text
    if not isinstance(count := given or 0, int) or not 0 <= count <= MAX_SANDBOX_PHONES:
        remedy = f"Give a number from 1 to {MAX_SANDBOX_PHONES}."
        raise invalid(f"{name} is negative, too large or not a whole number.", remedy)
    return int(count)


def _plain(value: object) -> Any:  # noqa: ANN401 - JSON
    """Paths, tuples and devices as the JSON that a tool takes."""
    if isinstance(value, Mapping):
        return {key: _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(inner) for inner in value]
    if isinstance(value, Verbs):
        return value.udid
    return os.fspath(value) if isinstance(value, os.PathLike) else value
