"""What we changed on a device and what was there before, kept so that it outlives the server."""

import hashlib
import os
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

import msgspec

from podium_actors.devices.controls import About, Reading, Value
from podium_actors.devices.device import Device
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.files import explained, safe_name, write_atomically
from podium_actors.runtime.ledger import Identity
from podium_actors.runtime.shield import uninterrupted
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

PRIVATE = "clipboard"  # it may hold a password, so its text stays in memory
_private: weakref.WeakKeyDictionary[Device, dict[str, Reading | None]] = weakref.WeakKeyDictionary()


class Change(msgspec.Struct, kw_only=True, omit_defaults=True):
    condition: str
    about: About
    value: Value
    before: Reading | None  # None if nobody can know
    loan: str = ""  # without one it stands until `restore`
    owner: Identity | None = None  # of a loan; None once its return has failed

    @property
    def key(self) -> tuple[str, About]:
        return self.condition, self.about

    @property
    def label(self) -> str:
        return f"{self.condition}.{self.about.item}" if self.about.item else self.condition

    @property
    def overdue(self) -> bool:
        return bool(self.loan) and not (self.owner and self.owner.alive)


class _Stored(msgspec.Struct):
    udid: str
    changes: list[Change]
    version: Literal[1] = 1


def _folder(settings: Settings) -> Path:
    return settings.state_dir / "conditions"


def devices_owed(settings: Settings) -> list[str]:
    """Those with a loan that its server did not return. It blocks."""
    owed = []
    for path in _folder(settings).glob("*.json"):
        with suppress(OSError, msgspec.DecodeError):
            stored = msgspec.json.decode(path.read_bytes(), type=_Stored)
            owed += [stored.udid] if any(change.overdue for change in stored.changes) else []
    return list(dict.fromkeys(owed))


def _path(identity: str, settings: Settings) -> Path:
    digest = hashlib.sha256(identity.encode()).hexdigest()[:8]
    return _folder(settings) / f"{safe_name(identity)}-{digest}.json"


async def forget(identity: str, settings: Settings) -> None:
    """For a device that was wiped."""
    path = _path(identity, settings)
    with explained("remove", path):
        await offload(lambda: path.unlink(missing_ok=True))


class Changes:
    """One device's, oldest first. Only the holder of its turn may open them."""

    def __init__(self, device: Device, path: Path, entries: list[Change]) -> None:
        self._device = device
        self._path = path
        self.entries = entries

    @classmethod
    async def open(cls, device: Device, identity: str, settings: Settings) -> Self:
        path = _path(identity, settings)
        entries = await offload(lambda: _read(path), owner=device.id)
        for change in entries:
            if change.condition == PRIVATE:
                change.before = _private.get(device, {}).get(change.loan, Reading(""))
        return cls(device, path, entries)

    def latest(self, key: tuple[str, About]) -> Change | None:
        return next((change for change in reversed(self.entries) if change.key == key), None)

    def after(self, change: Change) -> Change | None:
        """The next change to the same condition."""
        later = self.entries[self._place(change) + 1 :]
        return next((each for each in later if each.key == change.key), None)

    def add(
        self, key: tuple[str, About], value: Value, found: Reading | None, loan: str, usual: Value
    ) -> Change:
        """Where nothing could be read, what was there is our own last change, or else `usual`."""
        if not found:
            presumed = earlier.value if (earlier := self.latest(key)) else usual
            found = None if presumed is None else Reading(presumed)
        change = Change(condition=key[0], about=key[1], value=value, before=found, loan=loan)
        change.owner = Identity.of(os.getpid()) if loan else None
        self.entries.append(change)
        return change

    def merge_repeats(self) -> None:
        """Of two changes in a row to one condition by one holder, the first knows what was."""
        for change in list(self.entries):
            later = self.after(change)
            if later and later.loan == change.loan and not self._overlapped(change):
                later.before = change.before
                self.remove(change)

    def remove(self, change: Change) -> None:
        del self.entries[self._place(change)]

    async def save(self) -> None:
        private = [change for change in self.entries if change.condition == PRIVATE]
        _private[self._device] = {change.loan: change.before for change in reversed(private)}
        public = [
            msgspec.structs.replace(c, value="", before=None) if c.condition == PRIVATE else c
            for c in self.entries
        ]
        data = msgspec.json.encode(_Stored(self._device.id, public))

        def write() -> None:
            if public:
                write_atomically(self._path, data)
            else:
                with explained("remove", self._path):
                    self._path.unlink(missing_ok=True)

        # Or a cancelled write could land after the next one.
        await uninterrupted(offload(write, owner=self._device.id))

    def _overlapped(self, change: Change) -> bool:
        """Permissions cover each other (`all`, groups), so only their full order can be undone."""
        return change.condition == "permissions" and any(
            (each.condition, each.about.app) == (change.condition, change.about.app)
            and each.key != change.key
            for each in self.entries
        )

    def _place(self, change: Change) -> int:
        return next(i for i, each in enumerate(self.entries) if each is change)


def _read(path: Path) -> list[Change]:
    with explained("read", path):
        data = path.read_bytes() if path.exists() else None
    try:
        return msgspec.json.decode(data, type=_Stored).changes if data else []
    except msgspec.DecodeError as error:
        raise PodiumError(
            Code.FILE_ERROR,
            f"{path}, the record of this device's earlier state, is damaged or too new: {error}.",
            "Update podium-actors, or delete that file to forget the earlier state.",
        ) from None
