"""The user's mitmdump, with an addon that puts each request to us."""

import asyncio
import secrets
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, Protocol

import msgspec

from podium_actors.bridges.mitm_program import ca_folder, mitmdump
from podium_actors.bridges.resident import LOOPBACK, ResidentLink, last_words
from podium_actors.errors import Code, UndeliveredError
from podium_actors.formats.traffic.bodies import MAX_BODY, body_of
from podium_actors.formats.traffic.exchange import Exchange, Headers, header
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.programs import NotInstalledError
from podium_actors.runtime.threads import offload

START_LIMIT_S = 60.0
_ADDON = Path(__file__).with_name("mitm_addon.py")
# Not "peer closed connection", which HTTP/2 says of a server too.
_CLIENT_LEFT = ("Client disconnected", "stream reset by client")


class Verdict(msgspec.Struct, frozen=True):
    do: Literal["pass", "answer", "drop", "edit"] = "pass"
    status: int = 200
    headers: Headers = ()
    body: bytes = b""
    id: str = ""


class Judge(Protocol):
    """Outlives the actor, and so keeps what a restart needs."""

    listen: tuple[str, int]  # the port is 0 until the first start has chosen one

    async def decide(self, request: Exchange) -> Verdict: ...
    async def edit(self, request_id: str, body: bytes | None) -> bytes | None: ...
    def began(self, request: Exchange) -> None: ...
    def ended(self, exchange: Exchange) -> None: ...
    def handshake(self, host: str, *, trusted: bool) -> None: ...
    def interrupted(self) -> None: ...


class _News(msgspec.Struct):
    kind: Literal["hello", "request", "edit", "ended", "trusted", "distrusted"]
    id: str = ""
    url: str = ""
    method: str = ""
    version: str = ""
    status: int | None = None
    headers: Headers = ()
    body: bytes | None = None
    started: float | None = None
    ended: float = 0
    error: str | None = None


class MitmLink(ResidentLink):
    def __init__(self, host: Host, judge: Judge) -> None:
        super().__init__(host, "mitmdump")
        self._judge = judge
        self._token = secrets.token_hex(16)
        self._server: asyncio.Server | None = None
        self._writer: asyncio.StreamWriter | None = None
        self._greeted = asyncio.Event()
        self._open: dict[str, Exchange] = {}

    async def started(self) -> None:
        settings = self._host.settings
        wanted = mitmdump(settings)
        if not (path := await offload(wanted.find)):
            raise NotInstalledError.of("mitmdump", wanted.install)
        self._server = await asyncio.start_server(self._accept, LOOPBACK, 0, limit=4 * MAX_BODY)
        options: dict[str, object] = {
            "confdir": ca_folder(settings),
            "connection_strategy": "lazy",  # or a stub would need its backend to be up
        }
        if settings.proxy_upstream_ca:
            options["ssl_verify_upstream_trusted_ca"] = settings.proxy_upstream_ca.expanduser()
        address, port = self._judge.listen
        argv: list[str | Path] = [path, "--listen-host", address, "-p", str(port), "-s", _ADDON]
        argv += ["--set", "flow_detail=0", "--set", "termlog_verbosity=error"]
        argv += [word for pair in options.items() for word in ("--set", "{}={}".format(*pair))]
        env = {
            "PODIUM_ADDON_PORT": str(self._server.sockets[0].getsockname()[1]),
            "PODIUM_ADDON_TOKEN": self._token,
            "PODIUM_ADDON_MAX_BODY": str(MAX_BODY),
        }
        child = await self._launch(argv, env)
        endings = [self.spawn(event.wait()) for event in (self._greeted, child.closed)]
        await asyncio.wait(endings, timeout=START_LIMIT_S, return_when=asyncio.FIRST_COMPLETED)
        if not self._greeted.is_set() or child.exited.is_set():
            raise UndeliveredError(
                Code.COMMAND_FAILED,
                f"mitmdump did not start: {last_words(child)}",
                "It needs mitmproxy 11 or later, and PODIUM_PROXY_PORT, if set, to be free.",
            )

    async def receive(self, _: Message[Any], reply: Reply) -> None:
        reply.set()

    async def stopping(self) -> None:
        if self._greeted.is_set():
            self._judge.interrupted()
        for channel in (self._server, self._writer):
            if channel:
                channel.close()
        await super().stopping()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self.spawn(self._converse(reader, writer))

    async def _converse(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        decode = msgspec.json.Decoder(_News).decode
        try:
            with suppress(OSError, ValueError, msgspec.MsgspecError):
                hello = decode(await reader.readline())
                if not secrets.compare_digest(hello.id.encode(), self._token.encode()):
                    return
                self._writer, self._judge.listen = (
                    writer,
                    (self._judge.listen[0], hello.status or 0),
                )
                self._greeted.set()
                while line := await reader.readline():
                    self._hear(decode(line))
        finally:
            writer.close()
        if writer is self._writer:
            self.crash(self._lost("ended"))

    def _hear(self, news: _News) -> None:
        if news.kind == "request":
            request = self._open[news.id] = _request(news)
            self._judge.began(request)
            self.spawn(self._decide(request))
        elif news.kind == "edit":
            self.spawn(self._edit(news))
        elif news.kind != "ended":
            self._judge.handshake(news.url, trusted=news.kind == "trusted")
        elif news.id in self._open:
            self._judge.ended(_completed(self._open.pop(news.id), news))

    async def _decide(self, request: Exchange) -> None:
        self._say(request.id, await self._judge.decide(request))

    async def _edit(self, news: _News) -> None:
        body = await self._judge.edit(news.id, news.body)
        self._say(news.id, Verdict() if body is None else Verdict("answer", body=body))

    def _say(self, request_id: str, verdict: Verdict) -> None:
        if self._writer and not self._writer.is_closing():
            line = msgspec.json.encode(msgspec.structs.replace(verdict, id=request_id))
            self._writer.write(line + b"\n")


def _request(news: _News) -> Exchange:
    return Exchange(
        id=news.id,
        url=news.url,
        method=news.method,
        started_ms=(news.started or time.time()) * 1000,
        http_version=news.version,
        request_headers=news.headers,
        request_body=body_of(news.body) if news.body else None,
    )


def _completed(request: Exchange, news: _News) -> Exchange:
    return msgspec.structs.replace(
        request,
        status=news.status,
        response_headers=news.headers,
        response_body=None if news.body is None else body_of(news.body, truncated=bool(news.error)),
        mime_type=(header(news.headers, "content-type") or "").partition(";")[0].strip(),
        wait_ms=news.started and news.started * 1000 - request.started_ms,
        duration_ms=news.ended * 1000 - request.started_ms,
        error=news.error,
        cancelled=(news.error or "").startswith(_CLIENT_LEFT),
    )
