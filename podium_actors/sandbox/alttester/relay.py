"""AltTester Desktop as a driver sees it: one driver for each game, on /altws."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Self

from aiohttp import web

from podium_actors.sandbox.alttester.game import Game, Request
from podium_actors.sandbox.alttester.paths import GameError
from podium_actors.sandbox.loop import HOST, LoopThread, Tasks

NO_GAME, GAME_LEFT, ANOTHER_DRIVER = 4001, 4002, 4005


class Relay:
    """Use it in a `with` statement. Its methods may be called from any thread."""

    def __init__(self, *games: Game) -> None:
        self.games = list(games)
        self.registrations = 0
        self.drivers: dict[Game, web.WebSocketResponse] = {}
        self._commands = Tasks()

    def __enter__(self) -> Self:
        self._loop = LoopThread()
        self._loop.run(self._start())
        return self

    def __exit__(self, *_: object) -> None:
        for game in list(self.drivers):
            self.restart(game)
        self._loop.run(self._runner.cleanup())
        self._loop.close()

    def restart(self, game: Game) -> None:
        """The game leaves, which ends its driver's connection, and joins again."""
        self._loop.run(self._drop(game))

    async def _start(self) -> None:
        app = web.Application()
        app.router.add_get("/altws", self._serve)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, HOST, 0).start()
        self.port: int = self._runner.addresses[0][1]

    async def _drop(self, game: Game) -> None:
        if (socket := self.drivers.pop(game, None)) is not None:
            await socket.close(code=GAME_LEFT, message=b"The app disconnected")

    def _game_for(self, query: Mapping[str, str]) -> Game | None:
        named = (game for game in self.games if game.app_name == query.get("appName"))
        fitting = (game for game in named if query.get("platform") in ("unknown", game.platform))
        return next((game for game in fitting if game.reaches_relay()), None)

    async def _serve(self, request: web.Request) -> web.WebSocketResponse:
        socket = web.WebSocketResponse(timeout=0.5)
        await socket.prepare(request)
        game = self._game_for(request.query)
        if game is None or game in self.drivers:
            await socket.close(code=ANOTHER_DRIVER if game else NO_GAME)
            return socket
        self.drivers[game] = socket
        self.registrations += 1
        try:
            await socket.send_json({"commandName": "driverRegistered", "isNotification": True})
            async for message in socket:
                if message.type is web.WSMsgType.TEXT:
                    self._commands.spawn(self._answer(socket, game, message.json()))
        finally:
            if self.drivers.get(game) is socket:
                del self.drivers[game]
        return socket

    async def _answer(self, socket: web.WebSocketResponse, game: Game, request: Request) -> None:
        echo = {key: request.get(key) for key in ("commandName", "messageId")}
        # News comes at any time, so a driver must not take the next message for its answer.
        news = {"commandName": "logNotification", "isNotification": True, "data": "{}"}
        with suppress(ConnectionError):
            await socket.send_json(news)
            try:
                async for data in game.answers(request):
                    if game.quits_on == request["commandName"]:
                        await self._drop(game)
                    else:
                        await socket.send_json({**echo, "data": json.dumps(data), "error": None})
            except GameError as error:
                details = dict(zip(("type", "message"), error.args, strict=True))
                await socket.send_json({**echo, "data": None, "error": details})
