"""The large files that a worker has been sent, by digest."""

import asyncio
import os
import re
import shutil
import tempfile
import time
import weakref
import zipfile
from contextlib import suppress
from pathlib import Path

from podium_actors.bridges.nats.jetstream import Objects
from podium_actors.errors import invalid
from podium_actors.runtime.files import explained
from podium_actors.runtime.threads import offload
from podium_actors.tools.lab.luggage import MAX_FILE_BYTES, digest_of
from podium_actors.tools.lab.needs import files_in

MAX_STOCK_BYTES = 10 * 2**30
_IN_USE_S = 3600


class Stock:
    def __init__(self, folder: Path, objects: Objects) -> None:
        self._folder = folder
        self._objects = objects
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    async def fetch(self, digest: str, *, bundle: bool) -> bool:
        """Whether it is here now."""
        place = self._place(digest, bundle=bundle)
        async with self._locks.setdefault(digest, asyncio.Lock()):
            if await offload(lambda: _touched(place), owner="stock"):
                return True
            if not await self._objects.has(digest):
                return False
            with explained("write", self._folder):
                await offload(self._make_room, owner="stock")
                with tempfile.TemporaryDirectory(dir=self._folder, prefix=".") as scratch:
                    with (draft := Path(scratch, "object")).open("wb") as file:
                        await self._objects.get(digest, file)
                    return await offload(lambda: _shelve(draft, digest, place), owner="stock")

    def lend(self, digest: str, to: Path, *, bundle: bool) -> None:
        """It blocks. Our writes replace a file, so a link never changes the stock."""
        place = self._place(digest, bundle=bundle)
        if bundle:
            shutil.copytree(place, to, copy_function=_link, dirs_exist_ok=True)
        else:
            _link(str(place), str(to))

    def _place(self, digest: str, *, bundle: bool) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", digest):
            raise invalid("That is no digest.", "Use the same version as the worker.")
        return self._folder / (f"{digest}.folder" if bundle else digest)

    def _make_room(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        held = []
        for path in self._folder.iterdir():
            with suppress(OSError):  # another fetch may be moving it
                files = files_in(path, everything=True) if path.is_dir() else [path]
                held.append((path.stat().st_mtime, sum(f.stat().st_size for f in files), path))
        total = sum(size for _, size, _ in held)
        for used_at, size, path in sorted(held):
            if total <= MAX_STOCK_BYTES or time.time() < used_at + _IN_USE_S:
                return
            if path.is_dir():
                shutil.rmtree(path.rename(path.with_suffix(".old")), ignore_errors=True)
            else:
                path.unlink(missing_ok=True)
            total -= size


def _touched(path: Path) -> bool:
    with suppress(FileNotFoundError):
        os.utime(path)
        return True
    return False


def _link(source: str, target: str) -> None:
    try:
        os.link(source, target)
    except OSError:
        shutil.copy(source, target)


def _shelve(draft: Path, digest: str, place: Path) -> bool:
    with draft.open("rb") as file:
        if digest_of(file) != digest:
            return False
    if place.suffix:
        (folder := draft.with_name("folder")).mkdir()
        with zipfile.ZipFile(draft) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > MAX_FILE_BYTES:
                raise invalid("The app is too large.", "Run on its own host.")
            for entry in archive.infolist():  # `extract` keeps inside, and makes no links
                Path(archive.extract(entry, folder)).chmod(entry.external_attr >> 16 & 0o755)
        draft = folder
    draft.replace(place)
    return True
