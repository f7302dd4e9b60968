"""Sending a call's files. A small one rides with the call; a large one is kept by its digest."""

import asyncio
import base64
import hashlib
import shutil
import tempfile
import weakref
import zipfile
from pathlib import Path
from typing import IO

import msgspec

from podium_actors.bridges.nats.jetstream import Objects
from podium_actors.errors import invalid
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.files import explained
from podium_actors.runtime.threads import offload
from podium_actors.tools.lab.line import Line
from podium_actors.tools.lab.needs import Needs, files_in

SMALL_BYTES = 32 * 1024
MAX_SMALL_BYTES = 64 * 2**20
MAX_FILE_BYTES = 4 * 2**30
TRANSFER_S = 900.0
_DIGESTS_KEPT = 1000


class Item(msgspec.Struct, frozen=True, omit_defaults=True):
    path: str
    data: str | None = None  # base64
    digest: str | None = None
    bundle: bool = False  # the object is a zip of a folder


class Luggage(msgspec.Struct, frozen=True, omit_defaults=True):
    here: str = "/"
    items: list[Item] = []
    folders: list[str] = []
    project: str | None = None
    variables: dict[str, str] = {}


def portable(path: Path) -> str:
    r"""`C:\flows` is `/C/flows` to a worker."""
    drive = path.drive.strip("\\:").replace("\\", "/")
    return "/" + "/".join(filter(None, (drive, *path.parts[1:])))


class Porter:
    def __init__(self, objects: Objects) -> None:
        self._objects = objects
        self._digests: dict[tuple[object, ...], str] = {}
        self._locks: weakref.WeakValueDictionary[str, asyncio.Lock] = weakref.WeakValueDictionary()

    async def carry(self, needs: Needs, line: Line) -> Luggage:
        """When it returns, the worker has the large files."""
        items = await offload(lambda: self._items(needs), owner="luggage")
        for path, item in items.items():
            if item.digest:
                await self._hand_over(path, item, line)
        project = needs.project
        return Luggage(
            portable(needs.here),
            list(items.values()),
            list(map(portable, needs.folders)),
            portable(project.config_path) if project and project.chosen else None,
            needs.variables,
        )

    async def _hand_over(self, path: Path, item: Item, line: Line) -> None:
        digest = item.digest or ""

        async def is_stocked() -> bool:
            ask = {"op": "stock", "digest": digest, "bundle": item.bundle}
            return bool((await line.ask(ask, Deadline.after(TRANSFER_S)))["stocked"])

        if await is_stocked():
            return
        async with self._locks.setdefault(digest, asyncio.Lock()):
            if not await self._objects.has(digest):
                with await offload(lambda: _opened(path), owner="luggage") as file:
                    await self._objects.put(digest, file)
        if not await is_stocked():
            await self._objects.drop(digest)
            raise invalid(f"{path} changed while it was being sent.", "Try again.")

    def _items(self, needs: Needs) -> dict[Path, Item]:
        items = {path: self._item(path) for path in needs.inputs}
        if sum(len((i.data or "").rstrip("=")) * 3 // 4 for i in items.values()) > MAX_SMALL_BYTES:
            raise invalid(
                f"The call's small files make over {MAX_SMALL_BYTES // 2**20} MiB.",
                "Name fewer flows or stubs.",
            )
        return items

    def _item(self, path: Path) -> Item:
        with explained("read", path):
            bundle = path.is_dir()
            files = files_in(path, everything=True) if bundle else [path]
            stats = [(file, file.stat()) for file in files]
            size = sum(stat.st_size for _, stat in stats)
            if size > MAX_FILE_BYTES:
                limit = f"{MAX_FILE_BYTES // 2**30} GiB"
                raise invalid(f"{path} is over {limit}, too large to send.", "Run on its own host.")
            if size <= SMALL_BYTES and not bundle:
                return Item(portable(path), data=base64.b64encode(path.read_bytes()).decode())
            state = tuple((file, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for file, s in stats)
            if not (digest := self._digests.get(state)):
                with _opened(path) as file:
                    digest = digest_of(file)
                if len(self._digests) >= _DIGESTS_KEPT:
                    self._digests.clear()
                self._digests[state] = digest
        return Item(portable(path), digest=digest, bundle=bundle)


def digest_of(file: IO[bytes]) -> str:
    digest = hashlib.sha256()
    while piece := file.read(2**20):
        digest.update(piece)
    return digest.hexdigest()


def _opened(path: Path) -> IO[bytes]:
    """A folder becomes a zip that depends only on its names, contents and execute bits."""
    with explained("read", path):
        if not path.is_dir():
            return path.open("rb")
        packed = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it
        with zipfile.ZipFile(packed, "w") as archive:
            for file in files_in(path, everything=True):
                entry = zipfile.ZipInfo(file.relative_to(path).as_posix())
                entry.external_attr = (0o755 if file.stat().st_mode & 0o100 else 0o644) << 16
                with file.open("rb") as source, archive.open(entry, "w", force_zip64=True) as into:
                    shutil.copyfileobj(source, into)
        packed.seek(0)
        return packed
