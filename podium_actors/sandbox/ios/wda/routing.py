"""What WebDriverAgent's endpoints are made of: requests, errors and the table of routes."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.ios.device import Device

ROUTE = "wda"
STATUSES = {
    "invalid session id": 404,
    "unknown command": 404,
    "no such alert": 404,
    "no such element": 404,
    "stale element reference": 404,
    "invalid argument": 400,
    "invalid selector": 400,
    "invalid element state": 400,
    "session not created": 500,
    "unable to capture screen": 500,
    "unknown error": 500,
}
USUAL_SETTINGS = {"waitForIdleTimeout": 10, "animationCoolOffTimeout": 2, "snapshotMaxDepth": 50}
T = TypeVar("T")


class WdaError(Exception):
    def __init__(self, error: str, message: str) -> None:
        super().__init__(message)
        self.error = error


class Json(str):
    """A value that is already encoded."""

    __slots__ = ()


@dataclass(slots=True)
class Session:
    app: App | None = None
    """The app that it was opened for."""
    quits_app: bool = False
    settings: dict[str, Any] = field(default_factory=USUAL_SETTINGS.copy)
    elements: dict[str, object] = field(default_factory=dict)
    """How to recognise each element that was handed out, by its id."""


@dataclass(slots=True)
class Agent:
    device: Device
    session: Session = field(default_factory=Session)


@dataclass(slots=True)
class Request:
    agent: Agent
    body: dict[str, Any]
    query: dict[str, str]
    parts: dict[str, str]
    """The variable parts of the path."""

    @property
    def device(self) -> Device:
        return self.agent.device

    def need(self, name: str, kind: type[T]) -> T:
        value = self.body.get(name)
        if not isinstance(value, kind):
            raise WdaError("invalid argument", f"'{name}' is missing or has the wrong type")
        return value

    def number(self, name: str) -> float:
        value = self.body.get(name)
        return value if isinstance(value, int) else self.need(name, float)


Endpoint = Callable[[Request], Awaitable[object]]


@dataclass(frozen=True, slots=True)
class Route:
    method: str
    pattern: re.Pattern[str]
    endpoint: Endpoint
    queued: bool


class Routes(list[Route]):
    def add(self, *lines: str, queued: bool = True) -> Callable[[Endpoint], Endpoint]:
        """A line is like `GET S/element/:id`. `S` is the session's path; `[S]` may be left out."""

        def register(endpoint: Endpoint) -> Endpoint:
            for line in lines:
                method, path = line.split()
                path = re.sub(r":(\w+)", r"(?P<\1>[^/]+)", path)
                session = "(?:/session/(?P<session>[^/]+))"
                path = re.sub(r"^S", session, path).replace("[S]", f"{session}?")
                self.append(Route(method, re.compile(path), endpoint, queued))
            return endpoint

        return register
