"""One connection, made again when it is next needed.

The client's own reconnection is off, because it would send later what could not be sent now.
"""

import asyncio
import logging
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress

from nats import errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js.errors import APIError, ServiceUnavailableError

from podium_actors.bridges.nats.access import Access, ways_in
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.runtime.deadline import now
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

Listener = Callable[[Msg], Awaitable[None]]

ANSWER_S = 4.0
_RETRY_S = 0.2
_PING_S = 3
logger = logging.getLogger(__name__)
# The client starts TLS on an open stream, about which asyncio warns whenever one closes.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received()" not in str(record.msg))


def nobody_listened(message: Msg) -> bool:
    """The server's own reply to a message that it gave to no one."""
    return bool(message.headers and message.headers.get("Status") == "503")


class Bus:
    def __init__(self, settings: Settings, name: str) -> None:
        self.address = "NATS"
        self._settings = settings
        self._name = name
        self._client: Client | None = None
        self._listeners: dict[str, Listener] = {}
        self._subscribed: set[str] = set()
        self._attempt: asyncio.Task[Client] | None = None
        self._attempted_at = 0.0

    @property
    def max_payload(self) -> int:
        """As last heard, so that an answer can be packed and kept while NATS is away."""
        return self._client.max_payload if self._client else 2**20

    async def client(self) -> Client:
        if self._client and self._client.is_connected:
            return self._client
        if not self._attempt or self._attempt.done():
            self._attempt = asyncio.create_task(self._connect())
            self._attempt.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._attempt)

    def listen(self, subject: str, listener: Listener) -> None:
        """From the next connection or `flush` on."""
        self._listeners[subject] = listener

    async def flush(self) -> None:
        async with self.trying() as client:
            await self._subscribe(client)
            await client.flush(round(ANSWER_S))

    async def send(self, subject: str, data: bytes, reply: str = "") -> None:
        async with self.trying() as client:
            await client.publish(subject, data, reply)

    async def ask(self, subject: str) -> bytes | None:
        """None if no one listens."""
        async with self.trying() as client:
            with suppress(errors.NoRespondersError):
                return (await client.request(subject, timeout=ANSWER_S)).data
        return None

    @asynccontextmanager
    async def trying(self) -> AsyncIterator[Client]:
        client = await self.client()
        earlier = client.last_error
        try:
            yield client
        except ServiceUnavailableError:
            raise UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"JetStream is not available at {self.address}.",
                "Start nats-server with -js, and enable JetStream for the account.",
            ) from None
        except APIError as error:
            raise UndeliveredError(
                Code.COMMAND_FAILED,
                f"JetStream at {self.address} refused: {excerpt(error.description or '')}.",
                "Check its free storage and the account's limits.",
            ) from None
        except (errors.Error, TimeoutError) as error:
            # The server tells of a forbidden subject aside, and leaves the request unanswered.
            if (latest := client.last_error) is not earlier and _is_denial(latest):
                raise UndeliveredError(
                    Code.DEVICE_UNAVAILABLE,
                    f"NATS at {self.address} forbids this user a subject: {excerpt(str(latest))}.",
                    "Let it publish and subscribe to podium.>, _INBOX.>, $JS.>, $KV.> and $O.>.",
                ) from None
            raise self._lost(error) from None

    async def aclose(self) -> None:
        if self._attempt:
            self._attempt.cancel()
            await asyncio.wait([self._attempt])
        if self._client:
            await _closed(self._client)

    async def _connect(self) -> Client:
        await asyncio.sleep(max(0, self._attempted_at + _RETRY_S - now()))
        failures = []
        try:
            for way in await offload(lambda: ways_in(self._settings), owner="lab"):
                try:
                    self._client = await self._connect_to(way)
                except (OSError, errors.Error) as error:
                    failures.append(self._refusal(error))
                else:
                    return self._client
        finally:
            self._attempted_at = now()
        raise failures[0]

    async def _connect_to(self, way: Access) -> Client:
        self.address, client = way.address, Client()
        try:
            await client.connect(
                way.address,
                name=self._name,
                allow_reconnect=False,
                max_reconnect_attempts=1,  # it would go on trying a closed port even so
                reconnect_time_wait=0,
                connect_timeout=round(ANSWER_S),
                ping_interval=_PING_S,
                error_cb=_note,
                **way.options,
            )
            self._subscribed.clear()
            await self._subscribe(client)
        except BaseException:
            await _closed(client)
            raise
        return client

    async def _subscribe(self, client: Client) -> None:
        for subject in self._listeners.keys() - self._subscribed:
            self._subscribed.add(subject)
            await client.subscribe(subject, cb=self._listeners[subject])

    def _refusal(self, error: Exception) -> PodiumError:
        if isinstance(error, ssl.SSLError | errors.SecureConnWantedError):
            why = getattr(error, "verify_message", None) or excerpt(str(error))
            return UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"TLS with {self.address} failed: {why}.",
                "Check the server's TLS, PODIUM_NATS_CA and PODIUM_NATS_CERT.",
            )
        if "authorization" in str(error).lower():
            return UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"NATS at {self.address} refused the credentials.",
                "Put user:password@ or token@ in its URL, or set PODIUM_NATS_CREDS.",
            )
        return self._lost(error)

    def _lost(self, error: Exception) -> PodiumError:
        why = "no answer" if isinstance(error, TimeoutError) else excerpt(str(error), 120)
        return UndeliveredError(
            Code.LINK_LOST,
            f"The lab cannot be reached through {self.address} ({why}).",
            "Check that nats-server runs there. This machine's own devices work meanwhile.",
        )


def _is_denial(error: Exception | None) -> bool:
    return "permissions violation" in str(error).lower()


async def _note(error: Exception) -> None:
    logger.log(logging.WARNING if _is_denial(error) else logging.DEBUG, "NATS: %s", error)


async def _closed(client: Client) -> None:
    with suppress(OSError, errors.Error, AssertionError):
        await asyncio.wait_for(client.close(), 1)
