"""WebDriverAgent for one device, as a supervised link: ours, or one that the user runs."""

import asyncio
import json
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import msgspec

from podium_actors.bridges.resident import LOOPBACK, ResidentLink, free_ports
from podium_actors.bridges.wda_build import WdaBuild, diagnosis
from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt
from podium_actors.formats.apple.devicectl import dig
from podium_actors.runtime.actor import PromptActor
from podium_actors.runtime.deadline import now
from podium_actors.runtime.host import Host
from podium_actors.runtime.mailbox import Message, Reply
from podium_actors.runtime.processes import Child
from podium_actors.runtime.threads import preload

if TYPE_CHECKING:
    from podium_actors.bridges.http_pipes import HttpPipes

_RUN_LIMIT_S = 180.0
_WEDGED_S = 120.0
_STATUS_LIMIT_S = 2.0
_KEEPALIVE_S = 10.0
_NOT_RUN = ("unknown command", "unknown method", "unsupported operation", "invalid argument")
# With no bundleId, a session neither restarts the app nor quits it when it ends.
_NEW_SESSION: object = {"capabilities": {"alwaysMatch": {}}}
_SETTINGS = {
    # We wait for our own target, so WebDriverAgent need not wait for the whole app to rest.
    "waitForIdleTimeout": 0,
    "animationCoolOffTimeout": 0,
    "snapshotMaxDepth": 60,
    "respectSystemAlerts": True,  # else it may describe the app that an alert covers
}


class Request(Message[bytes], frozen=True):
    method: str
    path: str
    body: object = None
    in_session: bool = True


def value_of(answer: bytes, path: str = "value") -> Any:  # noqa: ANN401 - any JSON
    try:
        return dig(msgspec.json.decode(answer), path)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None


class WdaLink(ResidentLink, PromptActor):
    def __init__(self, host: Host, udid: str, origin: str | WdaBuild) -> None:
        super().__init__(host, f"WebDriverAgent on {udid}")
        self._origin = origin
        self._http: HttpPipes | None = None
        self._address = ""
        self._token = secrets.token_hex(8)
        self._session = ""
        self._tuned = False
        self._one_new_session = asyncio.Lock()
        self._abandoned_at: float | None = None

    async def started(self) -> None:
        await preload("podium_actors.bridges.http_pipes")
        if isinstance(self._origin, WdaBuild):
            await self._run(self._origin)
            return
        base, _, self._session = self._origin.partition("/session/")
        self._connect(base)
        if await self._status() is None:
            raise UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"{self._peer} does not answer at {self._address}.",
                "Start it and its USB relay, or correct PODIUM_WDA_URL or PODIUM_WDA_URLS.",
            )

    def react(self, message: Message[Any], reply: Reply) -> None:
        if isinstance(message, Request):
            self.answer_from_task(reply, lambda: self._request(message))
        else:
            self.answer_from_task(reply, self._catch_up)

    async def stopping(self) -> None:
        if self._http:
            await self._http.close()
        await super().stopping()

    def details(self) -> dict[str, object]:
        return {**super().details(), **({"address": self._address} if self._address else {})}

    def _connect(self, base_url: str) -> None:
        from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - preloaded

        self._address = urlsplit(base_url).netloc.rpartition("@")[2]
        self._http = HttpPipes(self._peer, base_url, _KEEPALIVE_S)

    async def _run(self, build: WdaBuild) -> None:
        command = await build.built()
        port, video_port = free_ports(2)
        environment = {
            "USE_IP": LOOPBACK,  # it has no authentication
            "USE_PORT": str(port),
            "MJPEG_SERVER_PORT": str(video_port),
            "UPGRADE_TIMESTAMP": self._token,  # which /status repeats
        }
        runner = await self._launch(command, environment)
        if build.phone:
            iproxy = await build.tools.iproxy.require()
            await self._launch([iproxy, "-u", build.udid, "-s", LOOPBACK, f"{port}:{port}"])
        self._connect(f"http://{LOOPBACK}:{port}")
        with suppress(TimeoutError):
            if await asyncio.wait_for(self._comes_up(runner), _RUN_LIMIT_S):
                return
        await build.distrust()
        failed = next((child for child in self._children if child.exited.is_set()), runner)
        await failed.end()
        raise self._cannot_run(*diagnosis(f"{failed.completed.stdout}\n{failed.completed.stderr}"))

    async def _comes_up(self, runner: Child) -> bool:
        """Something that answers on the port is ours only if it can show that."""
        pause = 0.01
        while not any(child.exited.is_set() for child in self._children):
            if (status := await self._status()) is not None:
                token = value_of(status, "value.build.upgradedAt")
                if token == self._token or (
                    not token and "ServerURLHere" in runner.completed.output
                ):
                    return True
            await asyncio.sleep(pause)
            pause = min(pause * 1.5, 0.25)
        return False

    async def _status(self) -> bytes | None:
        assert self._http  # noqa: S101 - set in `started`
        with suppress(PodiumError, TimeoutError):
            async with asyncio.timeout(_STATUS_LIMIT_S):
                code, answer = await self._http.request("GET", "/status")
            return answer if code == 200 else None
        return None

    async def _catch_up(self) -> None:
        """It works on one request at a time, also on one that we gave up.

        A tap sent meanwhile would land long after its call had ended, so it waits here, unsent.
        """
        if self._abandoned_at is None:
            return
        limit = max(self._abandoned_at + _WEDGED_S - now(), _STATUS_LIMIT_S)
        try:
            # Not /status, which jumps the queue.
            await asyncio.wait_for(self._exchange("GET", "/orientation"), limit)
        except TimeoutError:
            raise self._give_up(UndeliveredError.like(self._lost("is stuck"))) from None
        except PodiumError as error:
            raise UndeliveredError.like(error) from None
        self._abandoned_at = None

    async def _request(self, request: Request) -> bytes:
        for _ in range(2):
            session = await self._open_session() if request.in_session else ""
            path = f"/session/{session}{request.path}" if session else request.path
            code, answer = await self._exchange(request.method, path, request.body)
            if code == 200:
                return answer
            if value_of(answer, "value.error") != "invalid session id":
                raise self._rejection(code, answer)
            # Another client ended our session, so this request was never run.
            if self._session == session:
                self._session = ""
        raise UndeliveredError(
            Code.DEVICE_UNAVAILABLE,
            f"{self._peer} keeps ending our session.",
            "Stop the other client (Appium, an inspector) that uses it, then try again.",
        )

    async def _open_session(self) -> str:
        if self._session and self._tuned:
            return self._session
        async with self._one_new_session:
            try:
                if not self._session:
                    code, answer = await self._exchange("POST", "/session", _NEW_SESSION)
                    session = value_of(answer, "sessionId") or value_of(answer, "value.sessionId")
                    if code != 200 or not isinstance(session, str):
                        refusal = self._rejection(code, answer)
                        raise PodiumError(  # noqa: TRY301 - every failure here is before the request
                            Code.DEVICE_UNAVAILABLE, refusal.message, refusal.remediation
                        )
                    self._session, self._tuned = session, False
                session = self._session
                if not self._tuned:  # a session that the user's URL names needs them too
                    with suppress(PodiumError):  # it works without them, if slowly
                        path = f"/session/{session}/appium/settings"
                        await self._exchange("POST", path, {"settings": _SETTINGS})
                    self._tuned = True
            except PodiumError as error:
                raise UndeliveredError.like(error) from None
            return session

    async def _exchange(self, method: str, path: str, body: object = None) -> tuple[int, bytes]:
        assert self._http  # noqa: S101 - set in `started`
        data = json.dumps(body or {}).encode() if method == "POST" else None
        try:
            return await self._http.request(method, path, data)
        except asyncio.CancelledError:
            self._abandoned_at = self._abandoned_at or now()
            raise
        except PodiumError as error:
            # One dropped connection is no reason for a restart, which takes many seconds.
            if error.code is Code.LINK_LOST and await self._status() is None:
                raise self._give_up(error) from None
            raise

    def _rejection(self, code: int, answer: bytes) -> PodiumError:
        kind = value_of(answer, "value.error") or f"HTTP {code}"
        said = f"{self._peer} answered {kind}: {excerpt(str(value_of(answer, 'value.message')))}"
        if kind in _NOT_RUN:
            return UndeliveredError(Code.UNSUPPORTED, said, "A newer WebDriverAgent may take it.")
        return PodiumError(
            Code.COMMAND_FAILED, said, "Unlock the device and see that the app is running."
        )
