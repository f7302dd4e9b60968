"""The list of apps that Metro's inspector proxy can debug."""

import asyncio
from typing import Any, Self
from urllib.parse import urlsplit

import msgspec

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid
from podium_actors.runtime.threads import preload

LIST_LIMIT_S = 3.0
_LOOPBACK = ("localhost", "127.0.0.1", "::1")


class NoAppError(PodiumError):
    """Metro or the app is plainly not there, as opposed to there and unreadable."""


class Endpoint(msgspec.Struct, frozen=True):
    """A debugger's URL. Those that differ only in how they spell loopback are equal."""

    secure: bool
    host: str
    port: int
    path: str

    @classmethod
    def parse(cls, url: str) -> Self:
        try:
            parts = urlsplit(url.strip())
            secure, host = parts.scheme == "wss", parts.hostname
            port = parts.port or (443 if secure else 80)
        except ValueError:
            host = None
        if not host or parts.scheme not in ("ws", "wss") or parts.username:
            raise invalid(
                "That is not a debugger's ws:// or wss:// URL.",
                "Take a webSocketDebuggerUrl from metro_apps.",
            )
        host = "localhost" if host in _LOOPBACK else f"[{host}]" if ":" in host else host
        return cls(secure, host, port, parts.path + (f"?{parts.query}" if parts.query else ""))

    @property
    def origin(self) -> str:
        return f"http{'s' * self.secure}://{self.host}:{self.port}"

    @property
    def url(self) -> str:
        return f"ws{self.origin.removeprefix('http')}{self.path}"


class Target(msgspec.Struct, frozen=True, rename="camel"):
    id: str = ""
    title: str = ""
    description: str = ""
    web_socket_debugger_url: str = ""
    app_id: str = ""
    device_name: str = ""
    react_native: dict[str, Any] = {}

    @property
    def name(self) -> str:
        return excerpt(self.title or self.description or self.id, 200)

    @property
    def instance(self) -> str:
        """What the runtimes of one running app have in common."""
        return str(self.react_native.get("logicalDeviceId") or self.id.partition("-")[0])

    @property
    def rank(self) -> int:
        """Lowest for the runtime of the app's own code, and for a page that outlives reloads."""
        words = f"{self.title} {self.description}".lower()
        if "reanimated" in words or "worklet runtime" in words:
            return 2
        return 0 if self.id.endswith("--1") else 1

    def endpoint(self, origin: str) -> Endpoint:
        """On the server that listed it, whatever address that server advertises."""
        path = Endpoint.parse(self.web_socket_debugger_url).path
        return Endpoint.parse(f"ws{origin.removeprefix('http')}{path}")

    def listed(self) -> dict[str, object]:
        more = {"appId": self.app_id, "deviceName": self.device_name}
        return {
            "id": self.id,
            "title": excerpt(self.title, 200),
            "description": excerpt(self.description, 200),
            "webSocketDebuggerUrl": self.web_socket_debugger_url,
            **{key: excerpt(value, 200) for key, value in more.items() if value},
        }


def local_origin(port: int) -> str:
    return f"http://localhost:{port}"


def not_running(origin: str) -> NoAppError:
    return NoAppError(
        Code.DEVICE_UNAVAILABLE,
        f"Metro is not running at {origin}: nothing accepts connections there.",
        "Start it (npx react-native start, or npx expo start), or give its port.",
    )


def read_targets(body: bytes) -> list[Target] | None:
    try:
        targets = msgspec.json.decode(body, type=list[Target])
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        return None
    return [target for target in targets if target.web_socket_debugger_url]


async def list_targets(origin: str) -> list[Target]:
    await preload("podium_actors.bridges.http_pipes")
    from podium_actors.bridges.http_pipes import HttpPipes  # noqa: PLC0415 - heavy

    pipes = HttpPipes("Metro", origin, keepalive_s=0)
    try:
        async with asyncio.timeout(LIST_LIMIT_S):
            status, body = await pipes.request("GET", "/json/list")
    except UndeliveredError:
        raise not_running(origin) from None
    except TimeoutError:
        raise PodiumError(
            Code.TIMEOUT,
            f"Metro at {origin} accepted the connection, but gave no list in {LIST_LIMIT_S:g} s.",
            "It may be building a bundle: try again, or restart it.",
        ) from None
    finally:
        await pipes.close()
    remedy = "Give the port that Metro prints when it starts."
    if status == 404:
        raise NoAppError(Code.NOT_FOUND, f"The server at {origin} is not Metro.", remedy)
    if status == 200 and (targets := read_targets(body)) is not None:
        return targets
    raise PodiumError(
        Code.COMMAND_FAILED,
        f"The server at {origin} answered HTTP {status}, and no list of apps.",
        remedy,
    )
