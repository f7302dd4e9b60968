"""The user's own mobilecli, kept running as a server, as a supervised link."""

import asyncio
import json
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import msgspec

from podium_actors.bridges.resident import LOOPBACK, ResidentLink, free_ports, last_words
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.programs import Sought, named_by, program
from podium_actors.runtime.threads import preload
from podium_actors.settings import Settings

if TYPE_CHECKING:
    from podium_actors.bridges.http_pipes import HttpPipes

START_LIMIT_S = 15.0
_KEEPALIVE_S = 60.0
_NOT_RUN = (-32700, -32600, -32601, -32602)
_BEFORE_THE_DEVICE = ("finding device", "device not found", "start agent", "starting agent")


class Rpc(Message[bytes], frozen=True):
    """Answered with the JSON of its result."""

    method: str
    params: dict[str, object]


class _Failure(msgspec.Struct):
    code: int = 0
    message: str = ""
    data: Any = ""


class _Answer(msgspec.Struct):
    result: msgspec.Raw = msgspec.Raw(b"null")
    error: _Failure | None = None


def mobilecli_program(settings: Settings) -> Sought:
    usual = program("mobilecli", "Run `npm install -g mobilecli`.", settings)
    return Sought(named_by(settings.mobilecli, "PODIUM_MOBILECLI", usual))


class MobilecliLink(ResidentLink):
    def __init__(self, host: Host, mobilecli: Sought, udid: str) -> None:
        super().__init__(host, f"mobilecli for {udid}")
        self._mobilecli = mobilecli
        self._udid = udid
        self._http: HttpPipes | None = None

    async def started(self) -> None:
        await preload("podium_actors.bridges.http_pipes")
        from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - loaded just above

        address = f"{LOOPBACK}:{free_ports(1)[0]}"
        argv = [str(await self._mobilecli.require()), "server", "start", "--listen", address]
        server = await self._launch(argv)
        self._http = HttpPipes(self._peer, f"http://{address}", _KEEPALIVE_S)
        with suppress(TimeoutError):
            async with asyncio.timeout(START_LIMIT_S):
                while not server.closed.is_set():
                    with suppress(PodiumError):
                        await self._http.request("GET", "/")
                        return
                    await asyncio.sleep(0.03)
        raise self._cannot_run(last_words(server), "Run `mobilecli server start` to see why.")

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Rpc):
            self.answer_from_task(reply, lambda: self._call(message))
        else:
            reply.set()

    async def stopping(self) -> None:
        if self._http:
            await self._http.close()
        await super().stopping()

    async def _call(self, rpc: Rpc) -> bytes:
        assert self._http  # noqa: S101 - set in `started`
        params = {"deviceId": self._udid, **rpc.params}
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": rpc.method, "params": params})
        try:
            _, data = await self._http.request("POST", "/rpc", body.encode())
            answer = msgspec.json.decode(data, type=_Answer)
        except (msgspec.DecodeError, UnicodeError, RecursionError):
            raise self._give_up(self._lost("sent an answer that is not JSON-RPC")) from None
        except UndeliveredError as error:
            raise self._give_up(error) from None
        if answer.error is None:
            return bytes(answer.result)
        said = str(answer.error.data or answer.error.message)
        unsent = answer.error.code in _NOT_RUN or any(sign in said for sign in _BEFORE_THE_DEVICE)
        raise (UndeliveredError if unsent else PodiumError)(
            Code.COMMAND_FAILED,
            f"{self._peer} failed at {rpc.method}: {excerpt(said, 200).rstrip('.')}.",
            f"Run `mobilecli device info --device {self._udid}` to see what it lacks.",
        )
