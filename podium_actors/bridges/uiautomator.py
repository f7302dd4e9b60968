"""uiautomator2's on-device server, as a supervised link."""

import asyncio
import functools
import hashlib
import importlib.util
import json
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from podium_actors.bridges.adb import ServiceRefusedError
from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.bridges.resident import Link
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.actor import PromptActor
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.processes import decode
from podium_actors.runtime.threads import offload, preload

if TYPE_CHECKING:
    from podium_actors.bridges.http_pipes import HttpPipes

PORT = 9008
REMOTE_JAR = "/data/local/tmp/u2.jar"
START_LIMIT_S = 20.0
_LAUNCH = f"CLASSPATH={REMOTE_JAR} app_process / com.wetest.uia2.Main -p {PORT}"
# The server drops a pipe after 5 idle seconds. Retiring ours sooner means that a tap is never
# written into one that is closing.
_KEEPALIVE_S = 3.5
_NEEDS_RESTART = ("UiAutomation not connected", "DeadObjectException", "DeadSystemRuntimeException")
_MASK_BITS = {"className": 0x10, "focused": 0x20000, "resourceId": 0x200000, "instance": 0x1000000}
_NOT_RUN = (-32600, -32601, -32602)


class Rpc(Message[Any], frozen=True):
    method: str
    params: tuple[object, ...]
    limit_s: float  # beyond this the server counts as wedged


class _Failure(msgspec.Struct):
    code: int = 0
    message: str | None = None
    data: Any = None


class _Answer(msgspec.Struct):
    result: Any = None
    error: _Failure | None = None


_decode_answer = msgspec.json.Decoder(_Answer).decode


def focused_selector(class_name: str, resource_id: str) -> dict[str, object]:
    """Naming an instance sends `setText` down the server's route that does not tap first."""
    criteria = {"className": class_name, "focused": True, "instance": 0}
    criteria |= {"resourceId": resource_id} if resource_id else {}
    mask = sum(_MASK_BITS[name] for name in criteria)
    return {"mask": mask, "childOrSibling": [], "childOrSiblingSelector": [], **criteria}


def jar_path() -> Path | None:
    """Found without importing the package that carries it, which is heavy."""
    spec = importlib.util.find_spec("uiautomator2")
    path = Path(spec.origin).parent / "assets" / "u2.jar" if spec and spec.origin else None
    return path if path and path.is_file() else None


@functools.cache
def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()


def _refused(why: str) -> UndeliveredError:
    return UndeliveredError(
        Code.UNSUPPORTED,
        f"The resident UI server cannot run: {why}",
        "Stop any other automation on the device (Appium, Maestro, instrumented tests), then "
        "call server_cleanup with action restart.",
    )


class UiAutomatorLink(Link, PromptActor):
    """Owns the server's process, unless another program's already answers."""

    def __init__(self, device: AdbDevice) -> None:
        super().__init__(f"The UI server of {device.serial}")
        self._device = device
        self._http: HttpPipes | None = None
        self._process: asyncio.Task[None] | None = None

    async def started(self) -> None:
        await preload("podium_actors.bridges.http_pipes")
        from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - loaded just above

        dial = functools.partial(self._device.connect_port, PORT)
        self._http = HttpPipes(self._peer, f"http://127.0.0.1:{PORT}", _KEEPALIVE_S, dial)
        try:
            async with asyncio.timeout(START_LIMIT_S):
                if not await self._answers():
                    await self._install()
                    await self._launch()
        except TimeoutError:
            if self._process:
                raise _refused(f"it did not answer within {START_LIMIT_S:g} s.") from None
            raise PodiumError(
                Code.TIMEOUT,
                f"{self._device.serial} does not respond.",
                "Reconnect or restart the device, then try again.",
            ) from None

    def react(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Rpc):
            self.answer_from_task(reply, lambda: self._call(message))
        else:
            reply.set()

    async def stopping(self) -> None:
        if self._http is None:
            return
        try:
            # Only one program can hold UiAutomation, so the next must wait until ours lets go.
            with suppress(PodiumError, TimeoutError):
                async with asyncio.timeout(1.0):
                    while self._process and await self._answers():  # noqa: ASYNC110 - no event tells
                        await asyncio.sleep(0.05)
        finally:
            await self._http.close()

    def details(self) -> dict[str, object]:
        return {"ownsServer": self._process is not None}

    async def _answers(self) -> bool:
        assert self._http  # noqa: S101 - set first thing in `started`
        try:
            return (await self._http.request("GET", "/ping"))[1] == b"pong"
        except PodiumError as error:
            if isinstance(error, ServiceRefusedError) or error.code is Code.LINK_LOST:
                return False
            raise

    async def _install(self) -> None:
        if (jar := await offload(jar_path)) is None:
            raise _refused("the Python package uiautomator2, which carries it, is not installed.")
        wanted = await offload(lambda: _md5(jar))
        if wanted not in (await self._device.shell("toybox", "md5sum", REMOTE_JAR)).stdout:
            try:
                await self._device.push(jar, REMOTE_JAR)
            except PodiumError as error:
                raise (
                    _refused(error.message) if error.code is Code.COMMAND_FAILED else error
                ) from None

    async def _launch(self) -> None:
        output = bytearray()
        self._process = self.spawn(self._keep_running(output))
        pause = 0.01
        while not await self._answers():
            if self._process.done() or b"already registered" in output:
                raise _refused(_why_it_ended(decode(bytes(output))))
            await asyncio.wait([self._process], timeout=pause)
            pause = min(pause * 1.5, 0.2)

    async def _keep_running(self, output: bytearray) -> None:
        """The server lives as long as this socket, so even a killed host leaves none behind."""
        with suppress(PodiumError):
            async with self._device.pipe(f"shell:{_LAUNCH}") as (reader, _):
                while chunk := await reader.read(4096):
                    output += chunk[: max(0, 4096 - len(output))]
        if self.ready:
            self.crash(self._lost("ended"))

    async def _call(self, rpc: Rpc) -> object:
        assert self._http  # noqa: S101 - set first thing in `started`
        # ASCII only: the server reads a body in the wrong charset.
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": rpc.method, "params": rpc.params})
        try:
            async with asyncio.timeout(rpc.limit_s):
                _, data = await self._http.request("POST", "/jsonrpc/0", body.encode())
        except ServiceRefusedError:
            raise self._give_up(UndeliveredError.like(self._lost("is gone"))) from None
        except TimeoutError:
            raise self._give_up(self._lost(f"did not answer within {rpc.limit_s:g} s")) from None
        try:
            answer = _parse(data)
        except (msgspec.DecodeError, RecursionError):
            raise self._give_up(self._lost("sent an answer that is not JSON-RPC")) from None
        if answer.error:
            raise self._rejection(rpc, answer.error)
        return answer.result

    def _rejection(self, rpc: Rpc, failure: _Failure) -> PodiumError:
        detail = f"{failure.message} {failure.data}"
        if any(sign in detail for sign in _NEEDS_RESTART):
            return self._give_up(self._lost("lost its hold on the screen"))
        said = f"{self._peer} failed at {rpc.method}: {excerpt(failure.message or '', 120)}."
        if failure.code in _NOT_RUN or "SecurityException" in detail or "ObjectNotFound" in detail:
            return UndeliveredError(
                Code.COMMAND_FAILED,
                said,
                "On Xiaomi, Oppo and Realme phones, turn on 'USB debugging (Security settings)'.",
            )
        return PodiumError(Code.LINK_LOST, said, "Try again, or set PODIUM_DISABLE_UI_SERVER=1.")


def _parse(data: bytes) -> _Answer:
    try:
        return _decode_answer(data)
    except (UnicodeDecodeError, msgspec.DecodeError):
        # A stray byte or half a surrogate pair in one label must not cost the whole screen.
        try:
            return msgspec.convert(json.loads(data.decode(errors="replace")), _Answer)
        except ValueError as error:
            raise msgspec.DecodeError(str(error)) from error


def _why_it_ended(output: str) -> str:
    if "already registered" in output:
        return "another program holds the device's UiAutomation connection."
    lines = [line for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    return f"it ended at once. {excerpt(lines[-1], 160) if lines else ''}".strip()
