"""Runs inside mitmdump, in its Python, and so imports nothing of ours. It decides nothing.

Each request is put to the server, which says what to do with it. When the server is gone, so is
the proxy: a request that was meant to be mocked must not reach the real backend.
"""

import asyncio
import base64
import importlib
import json
import os
import time
import weakref
from typing import Any

Flow = Any  # mitmproxy's types are not installed beside ours
_MAX_BODY = int(os.environ.get("PODIUM_ADDON_MAX_BODY", "0"))
_CONDITIONAL = ("if-none-match", "if-modified-since", "range")


def _mitm(module: str) -> Any:  # noqa: ANN401 - as Flow
    return importlib.import_module(f"mitmproxy.{module}")


def _packed(message: Flow, raw: bytes | None) -> dict[str, Any]:
    """Its headers, and its body without the compression."""
    headers = [[k.decode("latin-1"), v.decode(errors="replace")] for k, v in message.headers.fields]
    cut = len(raw or b"") > _MAX_BODY
    if raw and (coding := message.headers.get("content-encoding")):
        try:
            raw = None if cut else _mitm("net.encoding").decode(raw, coding)
        except (ValueError, TypeError):
            raw = None
    body = base64.b64encode(raw[: _MAX_BODY + 1]).decode() if isinstance(raw, bytes) else None
    return {"headers": headers, "body": body}


class Addon:
    def __init__(self) -> None:
        self._linked = asyncio.Event()
        self._writer: asyncio.StreamWriter | None = None
        self._asked: dict[str, asyncio.Future[dict[str, Any]]] = {}
        self._listening: asyncio.Task[None] | None = None
        self._said_hello: weakref.WeakSet[Flow] = weakref.WeakSet()

    def running(self) -> None:
        self._listening = asyncio.create_task(self._listen())

    async def request(self, flow: Flow) -> None:
        request = flow.request
        if request.pretty_host == "mitm.it":  # its own page, which hands out the certificate
            return
        flow.metadata["podium"] = "seen"
        verdict = await self._ask(
            "request",
            flow,
            url=request.pretty_url,
            method=request.method,
            version=request.http_version,
            started=request.timestamp_start,
            **_packed(request, request.raw_content),
        )
        if verdict["do"] == "answer":
            fields = [(name.encode(), value.encode()) for name, value in verdict["headers"]]
            flow.response = _mitm("http").Response.make(verdict["status"], b"", fields)
            flow.response.raw_content = base64.b64decode(verdict["body"])
            flow.response.headers["content-length"] = str(len(flow.response.raw_content))
            if verdict["status"] in (204, 304) or request.method == "HEAD":
                flow.response.content = b""
        elif verdict["do"] == "drop" and flow.killable:
            flow.kill()
        elif verdict["do"] == "edit":
            flow.metadata["podium"] = "edit"
            for name in _CONDITIONAL:
                request.headers.pop(name, None)

    def responseheaders(self, flow: Flow) -> None:
        """An answer goes on as it comes, so that streams and timings stay as they are."""
        if flow.metadata.get("podium") != "seen" or flow.response.raw_content is not None:
            return
        kept = flow.metadata["podium_body"] = bytearray()

        def copy(chunk: bytes) -> bytes:
            kept.extend(chunk[: _MAX_BODY + 1 - len(kept)])
            return chunk

        flow.response.stream = copy

    async def response(self, flow: Flow) -> None:
        response = flow.response
        if flow.metadata.get("podium") == "edit":
            verdict = await self._ask("edit", flow, **_packed(response, response.raw_content))
            if verdict["do"] == "answer":
                response.headers.pop("content-encoding", None)
                response.headers["cache-control"] = "no-store"  # or it would outlast its mock
                response.content = base64.b64decode(verdict["body"])
        self._ended(flow, None)

    def error(self, flow: Flow) -> None:
        self._ended(flow, flow.error.msg)

    def tls_clienthello(self, data: Flow) -> None:
        self._said_hello.add(data.context.client)

    def tls_failed_client(self, data: Flow) -> None:
        """One that left before its hello has seen no certificate, and sent no request."""
        if data.conn in self._said_hello or "Cannot parse" in (data.conn.error or ""):
            self._tell(kind="distrusted", url=data.conn.sni or "")

    def tls_established_client(self, data: Flow) -> None:
        self._tell(kind="trusted", url=data.conn.sni or "")

    def _ended(self, flow: Flow, error: str | None) -> None:
        if flow.metadata.pop("podium", None) is None:
            return
        facts: dict[str, Any] = {}
        if response := flow.response:
            streamed = flow.metadata.pop("podium_body", None)
            facts = _packed(response, response.raw_content if streamed is None else bytes(streamed))
            facts |= {"status": response.status_code, "started": response.timestamp_start}
        self._tell(kind="ended", id=flow.id, error=error, ended=time.time(), **facts)

    async def _ask(self, kind: str, flow: Flow, **facts: object) -> dict[str, Any]:
        await self._linked.wait()
        verdict = self._asked[flow.id] = asyncio.Future[dict[str, Any]]()
        self._tell(kind=kind, id=flow.id, **facts)
        return await verdict

    def _tell(self, **message: object) -> None:
        if self._writer:
            # mitmproxy keeps bytes that are not UTF-8 as half characters, which JSON cannot carry.
            line = json.dumps(message, ensure_ascii=False).encode(errors="replace")
            self._writer.write(line + b"\n")

    async def _listen(self) -> None:
        master = _mitm("ctx").master
        try:
            port = int(os.environ["PODIUM_ADDON_PORT"])
            reader, self._writer = await asyncio.open_connection("127.0.0.1", port, limit=2**30)
            listening = master.addons.get("proxyserver").listen_addrs()[0][1]
            self._tell(kind="hello", id=os.environ["PODIUM_ADDON_TOKEN"], status=listening)
            self._linked.set()
            while line := await reader.readline():
                verdict = json.loads(line)
                if not (asked := self._asked.pop(verdict["id"])).done():
                    asked.set_result(verdict)
        finally:
            master.shutdown()


addons = [Addon()]
