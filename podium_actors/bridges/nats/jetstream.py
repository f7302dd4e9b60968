"""What a lab keeps in JetStream. Each store is made when it is found missing."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from typing import IO, Any

from nats.aio.client import Client
from nats.js import JetStreamContext, api
from nats.js.errors import KeyWrongLastSequenceError, NotFoundError
from nats.js.kv import KeyValue
from nats.js.object_store import ObjectStore

from podium_actors.bridges.nats.bus import ANSWER_S, Bus

NAME_LIFE_S = 6
FILE_LIFE_S = 3600
JOB_LIFE_S = 7 * 3600  # longer than any matrix
_NAMES, _FILES, _JOBS = "podium-workers", "podium-files", "podium-jobs"
_STALL_S = 10.0
_AT_ONCE = 100
_PIECE = 128 * 1024


def _context(client: Client) -> JetStreamContext:
    return client.jetstream(timeout=ANSWER_S)


class Names:
    """Workers' names. One that is not renewed expires."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def claim(self, name: str, holder: str) -> bool:
        """Or renews. False if another holds it."""
        async with self._bus.trying() as client:
            bucket, revision = await self._bucket(client), None
            with suppress(NotFoundError):
                entry = await bucket.get(name)
                if entry.value != holder.encode():
                    return False
                revision = entry.revision
            try:
                await bucket.update(name, holder.encode(), last=revision)
            except KeyWrongLastSequenceError:
                return False
            return True

    async def release(self, name: str) -> None:
        async with self._bus.trying() as client:
            await _context(client).purge_stream(f"KV_{_NAMES}", subject=f"$KV.{_NAMES}.{name}")

    async def held(self) -> list[str]:
        async with self._bus.trying() as client:
            try:
                info = await _context(client).stream_info(f"KV_{_NAMES}", subjects_filter=">")
            except NotFoundError:
                return []
        return sorted(subject.rpartition(".")[2] for subject in info.state.subjects or ())

    async def _bucket(self, client: Client) -> KeyValue:
        try:
            return await _context(client).key_value(_NAMES)
        except NotFoundError:
            return await _context(client).create_key_value(bucket=_NAMES, ttl=NAME_LIFE_S)


class Objects:
    """Files on their way."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus

    async def has(self, name: str) -> bool:
        async with self._store() as store:
            with suppress(NotFoundError):
                return bool(await store.get_info(name))
        return False

    async def put(self, name: str, data: IO[bytes]) -> None:
        async with self._store() as store:
            # The client's own size of a piece ignores the server's limit on a message.
            options = api.ObjectMetaOptions(max_chunk_size=min(_PIECE, self._bus.max_payload))
            await store.put(name, data, api.ObjectMeta(options=options))  # type: ignore[arg-type]

    async def get(self, name: str, into: IO[bytes]) -> None:
        """The client would wait for ever for a piece that a lost connection took with it."""
        async with self._store() as store:
            counted: Any = _Counted(into)
            fetching, seen = asyncio.create_task(store.get(name, counted)), 0
            try:
                while not (await asyncio.wait([fetching], timeout=_STALL_S))[0]:
                    if seen == (seen := counted.size):
                        raise TimeoutError
            finally:
                fetching.cancel()
            if counted.size != fetching.result().info.size:
                raise TimeoutError

    async def drop(self, name: str) -> None:
        async with self._store() as store:
            with suppress(NotFoundError):
                await store.delete(name)

    @asynccontextmanager
    async def _store(self) -> AsyncIterator[ObjectStore]:
        async with self._bus.trying() as client:
            try:
                store = await _context(client).object_store(_FILES)
            except NotFoundError:
                store = await _context(client).create_object_store(_FILES, ttl=FILE_LIFE_S)
            yield store


class _Counted:
    def __init__(self, file: IO[bytes]) -> None:
        self.size = 0
        self._file = file

    def write(self, data: bytes) -> None:
        self.size += self._file.write(data)


class WorkQueue:
    """One run's jobs. Each is given out once."""

    def __init__(self, bus: Bus, run: str) -> None:
        self.run = run
        self._bus = bus
        self._subject = f"podium.jobs.{run}"

    async def fill(self, jobs: Iterable[bytes]) -> None:
        async with self._bus.trying() as client:
            context, waiting = _context(client), list(jobs)
            try:
                await context.stream_info(_JOBS)
            except NotFoundError:
                await context.add_stream(
                    name=_JOBS,
                    subjects=["podium.jobs.*"],
                    retention=api.RetentionPolicy.WORK_QUEUE,
                    max_age=JOB_LIFE_S,
                )
            await context.add_consumer(
                _JOBS,
                durable_name=self.run,
                filter_subject=self._subject,
                ack_policy=api.AckPolicy.EXPLICIT,
                max_deliver=1,
                inactive_threshold=JOB_LIFE_S,
            )
            for start in range(0, len(waiting), _AT_ONCE):
                some = waiting[start : start + _AT_ONCE]
                await asyncio.gather(*(context.publish(self._subject, job) for job in some))

    async def take(self) -> bytes | None:
        """Never waits for one."""
        async with self._bus.trying() as client:
            inbox = client.new_inbox()
            listening = await client.subscribe(inbox)
            try:
                subject = f"{api.DEFAULT_PREFIX}.CONSUMER.MSG.NEXT.{_JOBS}.{self.run}"
                await client.publish(subject, b'{"batch":1,"no_wait":true}', inbox)
                message = await listening.next_msg(ANSWER_S)
            finally:
                await listening.unsubscribe()
            if not message.data:
                return None
            await message.ack()
            return message.data

    async def remove(self) -> None:
        async with self._bus.trying() as client:
            with suppress(NotFoundError):
                await _context(client).delete_consumer(_JOBS, self.run)
                await _context(client).purge_stream(_JOBS, subject=self._subject)
