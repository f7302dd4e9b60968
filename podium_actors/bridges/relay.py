"""Our relay for the OmniDebugLink SDKs: apps dial in, announce tasks, and run them on request."""

from typing import TYPE_CHECKING, Any

import msgspec

from podium_actors.bridges.relay_tokens import TokenStore
from podium_actors.errors import Code, PodiumError, UndeliveredError, invalid
from podium_actors.formats.relay_frames import Hello, Outcome
from podium_actors.runtime.actor import Actor
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.threads import offload, preload
from podium_actors.settings import Settings

if TYPE_CHECKING:
    from podium_actors.bridges.relay_server import RelayServer

DEFAULT_PORT = 13777


class Seat(msgspec.Struct, frozen=True):
    host: str
    port: int
    token: str


class Seats(msgspec.Struct, frozen=True):
    port: int | None  # None while the relay is not listening
    apps: dict[str, Hello | None]  # None for one that is not connected


class OpenSeat(Message[Seat], frozen=True):
    app: str
    port: int | None


class ListSeats(Message[Seats], frozen=True):
    pass


class Revoke(Message[bool], frozen=True):
    app: str


class RunTask(Message[Outcome], frozen=True):
    app: str
    task: str
    payload: dict[str, Any]


class Relay(Actor):
    """It listens from the first `OpenSeat` until it is stopped."""

    def __init__(self, settings: Settings) -> None:
        super().__init__()
        self._host = settings.relay_host
        self._store = TokenStore(settings.state_dir / "relay")
        self._server: RelayServer | None = None

    async def receive(self, message: Message[Any], reply: Reply) -> None:
        match message:
            case OpenSeat(app, port):
                reply.set(await self._open(app, port))
            case Revoke(app):
                existed = await offload(lambda: self._store.revoke(app), owner="relay")
                if self._server and (link := self._server.links.get(app)):
                    await link.close(1008, "token revoked")
                reply.set(existed)
            case RunTask():
                self.answer_from_task(reply, lambda: self._run(message))
            case _:
                links = self._server.links if self._server else {}
                names = await offload(self._store.all, owner="relay")
                apps = {app: links[app].hello if app in links else None for app in names}
                reply.set(Seats(self._server.port if self._server else None, apps))

    async def stopping(self) -> None:
        if self._server:
            await self._server.close()

    def details(self) -> dict[str, object]:
        server = self._server
        return {"port": server.port, "apps": sorted(server.links)} if server else {}

    async def _open(self, app: str, port: int | None) -> Seat:
        if self._server is None:
            await preload("podium_actors.bridges.relay_server")
            from podium_actors.bridges.relay_server import RelayServer  # noqa: PLC0415 - heavy

            server = RelayServer(lambda: offload(self._store.all, owner="relay"))
            await server.listen(self._host, DEFAULT_PORT if port is None else port)
            self._server = server
        elif port and port != self._server.port:
            raise invalid(
                f"The relay is listening on port {self._server.port} already.",
                "Leave port out, or first call app_link with action stop.",
            )
        token = await offload(lambda: self._store.mint(app), owner="relay")
        return Seat(self._host, self._server.port, token)

    async def _run(self, run: RunTask) -> Outcome:
        if self._server is None or (link := self._server.links.get(run.app)) is None:
            raise not_connected(run.app)
        return await link.run(run.task, run.payload)


def not_connected(app: str) -> PodiumError:
    return UndeliveredError(
        Code.LINK_LOST,
        f'The app "{app}" is not connected to the relay.',
        "Launch it with the URL from action start. An SDK may take 30 s to dial again.",
    )
