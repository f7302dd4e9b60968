"""Answering a device's requests from a folder of stubs, for the length of a run."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.confinement import confine_path
from podium_actors.automation.network.interception import verdict_of
from podium_actors.automation.network.stub_folder import Shelf, load_stubs
from podium_actors.bridges.mitm import Verdict
from podium_actors.bridges.stub_server import forward, serving
from podium_actors.devices.device import Operator
from podium_actors.errors import PodiumError, excerpt
from podium_actors.formats.redaction import redact_url
from podium_actors.formats.stubs.book import Answer, Stub
from podium_actors.formats.stubs.patterns import Request
from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.graphql import operation_name
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.threads import offload

if TYPE_CHECKING:
    from podium_actors.automation.saved.compiler import Program

_PUT_BACK_S = 10.0
_SHOWN = 10
_REMEMBERED = 1000


class Replay:
    def __init__(self, shelf: Shelf) -> None:
        self.port: int | None = None  # of the stub server
        self.warnings: list[str] = list(shelf.skipped[:_SHOWN])
        self.announce: Callable[[Exchange], None] | None = None
        self._shelf = shelf
        self._counts = Counter[str]()
        self._unmatched = Counter[tuple[str, str | None]]()

    def told(self, program: "Program") -> "Program":
        """A flow can read the stub server's port."""
        port = {"STUB_SERVER_PORT": str(self.port)} if self.port else {}
        return replace(program, env={**port, **program.env})

    async def answer(self, exchange: Exchange) -> Answer | None:
        """For a request to the stub server."""
        stub, request = self._choose(exchange, proxied=False)
        if stub and request and (base := stub.mapping.response.proxy_base_url):
            answer: Answer | None = await forward(exchange, base.rstrip("/") + request.target)
        else:
            answer = await self._answer(stub, exchange)
        if self.announce:
            outcome = {"status": answer.status} if answer else {"error": "dropped"}
            took_ms = time.time() * 1000 - exchange.started_ms
            self.announce(msgspec.structs.replace(exchange, duration_ms=took_ms, **outcome))
        return answer

    async def verdict(self, exchange: Exchange) -> Verdict:
        """For one at the proxy. What no stub answers but may go on keeps its own host."""
        stub, _ = self._choose(exchange, proxied=True)
        if stub and stub.mapping.response.proxy_base_url:
            return Verdict()
        return verdict_of(await self._answer(stub, exchange))

    def report(self) -> dict[str, Any]:
        unmatched = [
            {"request": request, "count": count, **({"nearest": near} if near else {})}
            for (request, near), count in self._unmatched.most_common(_SHOWN)
        ]
        silent = [] if self._counts else ["No request reached the stubs."]
        report = {
            "stubServerPort": self.port,
            "stubs": self._shelf.book.size,
            "served": self._counts["served"],
            "passedOn": self._counts["passedOn"] or None,
            "unmatchedCount": self._counts["unmatched"],
            "unmatched": unmatched or None,
            "warnings": [*self.warnings, *silent] or None,
        }
        return {key: value for key, value in report.items() if value is not None}

    def _choose(self, exchange: Exchange, *, proxied: bool) -> tuple[Stub | None, Request | None]:
        book, stub, request, near = self._shelf.book, None, None, None
        with suppress(ValueError, RecursionError):  # a malformed URL, or a bottomless body
            request = Request(exchange)
            stub = book.choose(request, proxied=proxied)
            near = None if stub else book.near_miss(request, proxied=proxied)
        if stub:
            self._counts["passedOn" if stub.mapping.response.proxy_base_url else "served"] += 1
        else:
            self._counts["unmatched"] += 1
            miss = _described(exchange), near
            if miss in self._unmatched or len(self._unmatched) < _REMEMBERED:
                self._unmatched[miss] += 1
        return stub, request

    async def _answer(self, stub: Stub | None, exchange: Exchange) -> Answer | None:
        if stub is None:
            return _trouble(404, f"No stub matches {_described(exchange)}")
        response = stub.mapping.response
        if response.fixed_delay_milliseconds:
            await asyncio.sleep(response.fixed_delay_milliseconds / 1000)
        if response.fault:
            return None
        if not (name := response.body_file_name):
            return stub.answer
        try:
            body = await offload(lambda: self._shelf.fixture(name), owner="stubs")
        except PodiumError as error:
            if error.message not in self.warnings and len(self.warnings) < 2 * _SHOWN:
                self.warnings.append(error.message)
            return _trouble(500, f"The fixture {name} cannot be read")
        return msgspec.structs.replace(stub.answer, body=body)


@asynccontextmanager
async def stub_server(stubs: Path, port: int) -> AsyncIterator[Replay]:
    replay = Replay(await offload(lambda: load_stubs(stubs), owner="stubs"))
    async with serving(replay.answer, port) as replay.port:
        yield replay


@asynccontextmanager
async def replaying(
    operator: Operator, around: Surroundings, stubs: Path, port: int | None = None
) -> AsyncIterator[Replay]:
    """With a port (0 for any), from the stub server. Without, through the device's proxy."""
    await confine_path(stubs, around.host.settings)
    if port is not None:
        async with stub_server(stubs, port) as replay, _within_reach(operator, replay):
            replay.announce = partial(around.network.announce, operator.device.id)
            yield replay
        return
    replay = Replay(await offload(lambda: load_stubs(stubs), owner="stubs"))
    proxy = await around.network.hold(operator, replay)
    outer, proxy.stubs, mishaps = proxy.stubs, replay.verdict, len(proxy.mishaps)
    try:
        yield replay
    finally:
        proxy.stubs = outer
        replay.warnings += dict.fromkeys(proxy.mishaps[mishaps:])
        replay.warnings += around.network.distrust(proxy, proxy.distrusting)
        replay.warnings += await around.network.release(proxy, replay, operator)


@asynccontextmanager
async def _within_reach(operator: Operator, replay: Replay) -> AsyncIterator[None]:
    """So that `localhost` on the device is this machine, where it is not already."""
    backends, port = operator.driver.host_ports, replay.port or 0
    if not backends.in_order:
        yield
        return
    before = (await operator.read(backends, lambda b: b.host_route(port))).value
    try:
        await operator.write(backends, lambda b: b.reach_host(port))
        yield
    finally:
        tidier = operator.until(Deadline.after(_PUT_BACK_S))
        try:
            await uninterrupted(tidier.write(backends, lambda b: b.put_back_route(port, before)))
        except PodiumError as error:
            replay.warnings.append(
                f"Port {port} of the device may still lead here: {error.message}"
            )


def _described(exchange: Exchange) -> str:
    words = (exchange.method, redact_url(exchange.url), operation_name(exchange))
    return excerpt(" ".join(filter(None, words)), 200)


def _trouble(status: int, text: str) -> Answer:
    kind = (("Content-Type", "application/json"),)
    return Answer(status, kind, msgspec.json.encode({"error": text}))
