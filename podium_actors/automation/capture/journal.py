"""A session's file, written as it goes so that a killed server loses only the last moment."""

import asyncio
import os
from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

import msgspec

from podium_actors.errors import PodiumError
from podium_actors.formats.capture.records import Entry, Recording, Request, line_of, read_journal
from podium_actors.formats.redaction import MASK
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.traffic.bodies import body_of, json_of
from podium_actors.formats.traffic.exchange import Body, Exchange, Headers, header
from podium_actors.formats.traffic.graphql import operation_name
from podium_actors.runtime.file_lock import FileLock
from podium_actors.runtime.files import explained
from podium_actors.runtime.threads import offload


class Journal:
    """Secrets are taken out on the way, in a thread."""

    def __init__(self, path: Path, typed: Callable[[], Collection[str]]) -> None:
        self.path = path
        self.failure: PodiumError | None = None
        self._typed = typed
        self._lock = lock_of(path)
        self._scrubber = Scrubber((), ())
        self._waiting: list[Entry] = []
        self._writer: asyncio.Task[None] | None = None

    async def open(self, first: Entry) -> None:
        def begin() -> None:
            with explained("write", self.path):
                self._lock.try_acquire()
                append(self.path, line_of(first))

        await offload(begin, owner="journals")

    def add(self, entry: Entry) -> None:
        self._waiting.append(entry)
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())

    async def close(self) -> None:
        if self._writer:
            await asyncio.wait([self._writer])
        self._lock.close()

    async def _write_all(self) -> None:
        while self._waiting:
            batch, self._waiting, typed = self._waiting, [], list(self._typed())
            try:
                await offload(partial(self._write, batch, typed), owner=self.path.stem)
            except PodiumError as error:  # a full disk must not fail the taps
                self.failure = error

    def _write(self, batch: list[Entry], typed: list[str]) -> None:
        self._scrubber.learn([e.exchange for e in batch if isinstance(e, Request)], typed)
        safe = (
            Request(exchange=_scrubbed(e.exchange, self._scrubber)) if isinstance(e, Request) else e
            for e in batch
        )
        append(self.path, b"".join(map(line_of, safe)))


def lock_of(path: Path) -> FileLock:
    """Held for as long as its session runs, in whichever server."""
    return FileLock(path.with_suffix(".lock"))


def append(path: Path, lines: bytes) -> None:
    with explained("write", path):
        descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
        with os.fdopen(descriptor, "ab") as file:
            file.write(lines)


def load(path: Path) -> Recording:
    with explained("read", path), path.open("rb") as lines:
        return read_journal(lines, path)


def _scrubbed(exchange: Exchange, scrubber: Scrubber) -> Exchange:
    def cleaned(headers: Headers) -> Headers:
        return tuple((name, scrubber.header(name, value)) for name, value in headers)

    sent, received = exchange.request_body, exchange.response_body
    if sent and sent.text:
        # A password typed by hand can go under any name, so only what a stub matches on is kept.
        call = json_of(sent) if is_graphql(exchange) else None
        kept = call and msgspec.json.encode(scrubber.json(call, keep_types=False)).decode()
        sent = Body(kept or MASK)
    if received:
        kind = header(exchange.response_headers, "content-type") or exchange.mime_type
        received = body_of(scrubber.body(received, kind), truncated=received.truncated)
    return msgspec.structs.replace(
        exchange,
        url=scrubber.url(exchange.url),
        request_headers=cleaned(exchange.request_headers),
        request_body=sent,
        response_headers=cleaned(exchange.response_headers),
        response_body=received,
        error=exchange.error and scrubber.url(exchange.error),
    )


def is_graphql(exchange: Exchange) -> bool:
    call = json_of(exchange.request_body)
    nameless = isinstance(call, dict) and ("{" in str(call.get("query")) or "extensions" in call)
    return nameless or operation_name(exchange) is not None
