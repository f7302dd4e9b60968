"""Our own JavaScript, kept in .js files and called with data."""

import hashlib
import json
from pathlib import Path
from typing import Any

from podium_actors.runtime.threads import offload
from podium_actors.web.page import Page

_ABSENT = "podium: not installed"


class Script:
    """A file that is one expression, whose value is an object of functions.

    It is sent once for each document, so it may keep state. With several files, the last is a
    function that makes that object from the values of the others.
    """

    def __init__(self, *paths: Path) -> None:
        self._paths = paths
        self._loaded: tuple[str, str] | None = None

    async def call(self, page: Page, function: str, *arguments: object) -> Any:  # noqa: ANN401
        slot, install = await self._load()
        invocation = _invocation(function, arguments)
        result = await page.evaluate(f'{slot} ? {slot}{invocation} : "{_ABSENT}"')
        if result == _ABSENT:
            return await page.evaluate(f"({install}){invocation}")
        return result

    async def expression(self, function: str, *arguments: object) -> str:
        """The text of a call, for a document that has the script already."""
        return (await self._load())[0] + _invocation(function, arguments)

    async def install_early(self, page: Page) -> None:
        """Has every later document run it before its own scripts."""
        await page.on_new_document((await self._load())[1])

    async def _load(self) -> tuple[str, str]:
        if self._loaded is None:
            *parts, main = await offload(lambda: [_expression(path) for path in self._paths])
            source = f"{main}({','.join(parts)})" if parts else main
            # By content, so that a page never runs what another release left in it.
            digest = hashlib.sha256(source.encode()).hexdigest()[:12]
            slot = f'globalThis[Symbol.for("podium.{digest}")]'
            self._loaded = slot, f"{slot} || ({slot} = {source})"
        return self._loaded


def _invocation(function: str, arguments: tuple[object, ...]) -> str:
    # As a string to parse, since a literal would give `__proto__` a meaning.
    data = json.dumps(json.dumps(arguments, allow_nan=False, separators=(",", ":")))
    return f"[{json.dumps(function)}](...JSON.parse({data}))"


def _expression(path: Path) -> str:
    return f"(\n{path.read_text(encoding='utf-8').rstrip().removesuffix(';')}\n)"
