"""Bringing a call's files home. A worker never chooses freely where they are written."""

import base64
import os
import re
import secrets
from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.automation.confinement import GUESTS, confine_path
from podium_actors.automation.saved.folder import SUFFIXES
from podium_actors.bridges.nats.jetstream import Objects
from podium_actors.errors import PodiumError
from podium_actors.formats.variables import map_texts
from podium_actors.runtime.files import explained, safe_name, staged, user_path, write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings
from podium_actors.tools.lab.needs import Needs, records_of
from podium_actors.tools.lab.wire import RelayedError, not_delivered

_WITH_THE_ANSWER = 256 * 1024
_MEDIA = (".png", ".jpg", ".jpeg", ".mp4")
_UDID = re.compile(r'("udid":\s*"|<testsuite name=")(?!no device")')
_REPORTS = ("trace.json", "config.json")


class Parcel(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str  # the worker's
    data: str | None = None  # base64
    stored: str | None = None


async def parcels_of(paths: Iterable[Path], objects: Objects) -> list[Parcel]:
    """On the worker."""
    return [await _parcel(path, objects) for path in paths]


async def _parcel(path: Path, objects: Objects) -> Parcel:
    with explained("read", path), await offload(lambda: path.open("rb"), owner="parcels") as file:
        start = await offload(lambda: file.read(_WITH_THE_ANSWER + 1), owner="parcels")
        if len(start) <= _WITH_THE_ANSWER:
            return Parcel(str(path), data=base64.b64encode(start).decode())
        file.seek(0)
        await objects.put(name := f"file-{secrets.token_hex(12)}", file)
        return Parcel(str(path), stored=name)


class Arrivals:
    def __init__(  # noqa: PLR0913
        self,
        host: str,
        *,
        state_dir: str,
        settings: Settings,
        objects: Objects,
        needs: Needs | None,
        named: Collection[Path],
    ) -> None:
        """`state_dir` is the worker's. `named` has what this and earlier calls asked to write."""
        self._host = host
        self._settings = settings
        self._objects = objects
        self._needs = needs
        self._named = named
        self._state = state_dir
        self._ours = os.path.abspath(settings.state_dir)  # noqa: PTH100
        self._roots = re.compile(
            rf"{re.escape(state_dir)}/(?:{GUESTS}/[0-9a-f]{{16}}|(artifacts|runs)(?=/))"
        )
        self._moved: dict[str, str] = {}

    def text(self, text: str) -> str:
        """With the worker's paths as they are here."""
        for theirs, ours in self._moved.items():
            text = text.replace(theirs, ours)
        if self._state not in text:
            return text
        return self._roots.sub(lambda m: f"{self._ours}/{m[1]}" if m[1] else "", text)

    def json(self, value: Any) -> Any:  # noqa: ANN401 - JSON
        return map_texts(value, self.text)

    def error(self, error: BaseException | None) -> BaseException:
        if isinstance(error, RelayedError):
            return RelayedError(self.json(error.envelope()))
        return error or not_delivered(f"{self._host} has given the run up.")

    async def land(self, parcels: Iterable[Any]) -> None:
        for parcel in (msgspec.convert(each, Parcel) for each in parcels):
            path = await self._place_for(parcel.path)
            if parcel.stored:
                with staged(path) as draft, draft.open("wb") as file:
                    await self._objects.get(parcel.stored, file)
                await self._objects.drop(parcel.stored)
            await offload(lambda: self._write(parcel, path), owner="parcels")  # noqa: B023

    def _write(self, parcel: Parcel, path: Path) -> None:
        is_report = path.name in _REPORTS or path.suffix.lower() == ".xml"
        if parcel.stored and not is_report:
            return
        with explained("read", path):
            data = path.read_bytes() if parcel.stored else base64.b64decode(parcel.data or "")
        if is_report:
            text = self.text(data.decode(errors="surrogateescape"))
            data = _UDID.sub(rf"\g<1>{self._host}/", text).encode(errors="surrogateescape")
        write_atomically(path, data)

    async def _place_for(self, theirs: str) -> Path:
        root, path = self._roots.match(theirs), user_path(self.text(theirs))
        if root and root[1] and path.is_relative_to(Path(self._ours, root[1])):
            return path
        if root and not root[1] and await self._is_expected(path):
            return path
        name = f"{self._host}-{secrets.token_hex(3)}-{safe_name(path.stem)}{path.suffix[:10]}"
        self._moved[theirs] = str(Path(self._ours, "artifacts", name))
        return Path(self._moved[theirs])

    async def _is_expected(self, path: Path) -> bool:
        try:
            await confine_path(path, self._settings, written=True)
        except PodiumError:
            return False
        if path in self._named:
            return True
        if (needs := self._needs) and any(_holds_output(up, needs) for up in path.parents):
            return not await offload(lambda: os.path.lexists(path), owner="parcels")
        if not needs or not (project := needs.project):
            return False
        if path.suffix.lower() in _MEDIA:
            return path.is_relative_to(needs.here) or path.is_relative_to(project.root)
        folders = project.flows_dir, *records_of(project)
        return path.suffix.lower() in SUFFIXES and any(map(path.is_relative_to, folders))


def _holds_output(folder: Path, needs: Needs) -> bool:
    """One that the call named, or a captured session's, which lies beside its flow."""
    beside = any(folder.parent == output.parent for output in needs.outputs)
    return folder in needs.outputs or (beside and folder.name.startswith("session-"))
