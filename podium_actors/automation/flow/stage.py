"""What the steps of one run share: variables, the script engine and the copied text."""

import re
from collections.abc import Iterator, Mapping
from contextlib import AsyncExitStack, contextmanager
from typing import Any, TypeVar

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.flow.model import AbortError, Late
from podium_actors.bridges.javascript import MAX_REPLY, EngineLostError, JavaScript
from podium_actors.devices.device import Device
from podium_actors.errors import invalid
from podium_actors.formats.variables import PLACEHOLDER
from podium_actors.runtime.deadline import now
from podium_actors.ui.screen import Screen

T = TypeVar("T")

# As in Maestro, a script ends at the last } before the next $, and a backslash keeps it as text.
SCRIPT = re.compile(r"(?P<escape>\\?)\$\{(?P<script>[^$]*)\}")
_EITHER = re.compile(f"{SCRIPT.pattern}|{PLACEHOLDER.pattern}")


def varies(text: str) -> bool:
    return bool(_EITHER.search(text))


def strings_in(given: object) -> Iterator[str]:
    if isinstance(given, str):
        yield given
    elif isinstance(given, dict | list):
        for part in given.values() if isinstance(given, dict) else given:
            yield from strings_in(part)


class Stage:
    def __init__(
        self,
        around: Surroundings,
        device: Device,
        env: Mapping[str, str],
        placeholders: Mapping[str, str],
    ) -> None:
        self.host, self.directory = around.host, around.directory
        self.network = around.network
        family = device.info.platform.partition("-")[0]
        self.platform = family if family in ("android", "ios") else "web"  # as flows name it
        self.env = dict(env)
        self.copied: str | None = None
        self.acted_at, self.rested_at = now(), 0.0
        self.tapped_on: Screen | None = None  # as it was before the last tap
        self.seen: tuple[Screen, int] | None = None  # by an assertion, after so many writes
        self.recording = False
        self.leftovers = AsyncExitStack()  # closed when the run ends, however it ends
        self.scripts = JavaScript(self.host.processes)
        self.leftovers.push_async_callback(self.scripts.close)
        self._placeholders = placeholders

    @property
    def values(self) -> dict[str, Any]:
        return self.scripts.output | ({} if self.copied is None else {"copiedText": self.copied})

    def note_action(self) -> None:
        self.acted_at = now()

    def patience_s(self, usual_s: float) -> float:
        """Waits count from the last action, so a row of absent things costs one wait."""
        return max(0.0, usual_s - (now() - self.acted_at))

    @contextmanager
    def scope(self) -> Iterator[None]:
        outer, self.env = self.env, dict(self.env)
        try:
            yield
        finally:
            self.env = outer

    async def evaluate(self, script: str, extra: Mapping[str, str] | None = None) -> str:
        if not extra and script.strip() in self.env:  # most flows never need the engine
            return self.env[script.strip()]
        facts = {"platform": self.platform, "copiedText": self.copied}
        try:
            return await self.scripts.evaluate(script, {**self.env, **(extra or {})}, facts)
        except EngineLostError as error:
            raise AbortError.like(error) from None

    async def built(self, value: T | Late[T]) -> T:
        return value.build(await self.filled(value.given)) if isinstance(value, Late) else value

    async def filled(self, given: Any) -> Any:  # noqa: ANN401 - any data
        """In one pass, so that a value is never read as a script."""
        if isinstance(given, dict):
            return {key: await self.filled(value) for key, value in given.items()}
        if isinstance(given, list):
            return [await self.filled(value) for value in given]
        if not isinstance(given, str):
            return given
        pieces, end, size = [], 0, 0
        for match in _EITHER.finditer(given):
            pieces += [given[end : match.start()], await self._value_of(match)]
            end, size = match.end(), size + len(pieces[-1])
            if size > MAX_REPLY:
                raise invalid(f"A text grows past {MAX_REPLY:,} characters.", "Use shorter values.")
        return "".join(pieces) + given[end:]

    async def _value_of(self, match: re.Match[str]) -> str:
        if match["name"]:
            return self._placeholders.get(match["name"], match[0])
        if match["escape"]:
            return match[0][1:]
        return await self.evaluate(match["script"]) if match["script"].strip() else ""
