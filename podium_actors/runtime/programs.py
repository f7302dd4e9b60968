"""Finding a program when a desktop client started us without the shell's PATH."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from podium_actors.errors import Code, UndeliveredError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

_SUFFIXES = ("", ".exe", ".bat", ".cmd") if os.name != "nt" else (".exe", ".bat", ".cmd")
_ABSENCE_MEMORY_S = 30.0


class NotInstalledError(UndeliveredError):
    """A backend that the user does not have. It says nothing about why the others failed."""

    @classmethod
    def of(cls, what: str, install: str) -> "NotInstalledError":
        return cls(Code.TOOLCHAIN_MISSING, f"{what} is not installed.", install)


class Program(msgspec.Struct, frozen=True):
    """An outside program: where it may be, and how to get it."""

    name: str
    install: str
    places: Sequence[Path]

    def find(self) -> Path | None:
        for folder in self.places:
            for suffix in _SUFFIXES:
                path = folder / (self.name + suffix)
                if os.access(path, os.X_OK) and path.is_file():
                    return path
        return None

    def require(self) -> Path:
        if path := self.find():
            return path
        raise UndeliveredError(
            Code.TOOLCHAIN_MISSING, f"{self.name} was not found. {self.searched}", self.install
        )

    @property
    def searched(self) -> str:
        return f"Searched: {', '.join(map(str, self.places))}."


def program(
    name: str,
    install: str,
    settings: Settings,
    *,
    first: Sequence[Path] = (),
    last: Sequence[Path] = (),
) -> Program:
    """Looks in `first`, then on PATH, then in `last` and in the usual places of installers."""
    on_path = [Path(entry) for entry in settings.environ.get("PATH", "").split(os.pathsep) if entry]
    usual = [settings.home / ".local/bin", Path("/usr/local/bin"), Path("/opt/homebrew/bin")]
    return Program(name, install, list(dict.fromkeys([*first, *on_path, *last, *usual])))


def named_by(setting: str | None, variable: str, usual: Program) -> Program:
    """The file that a setting names, and no other; without the setting, the usual search."""
    if not setting:
        return usual
    path = Path(setting).expanduser()
    places = [path.absolute().parent] if len(path.parts) > 1 else usual.places
    return Program(path.name, f"Correct or unset {variable}, which is {setting}.", places)


class Sought:
    """A program that is asked for on every call: once found, the disk is not searched again."""

    def __init__(self, wanted: Program, title: str = "") -> None:
        self.program = wanted
        self._title = title or wanted.name
        self._path: Path | None = None
        self._absent_until: Deadline | None = None

    async def find(self) -> Path | None:
        """Looks now."""
        self._path = await offload(self.program.find)
        self._absent_until = Deadline.after(_ABSENCE_MEMORY_S)
        return self._path

    async def require(self) -> Path:
        if not self._path and (self._absent_until is None or self._absent_until.passed):
            await self.find()
        if not self._path:
            raise NotInstalledError.of(self._title, self.program.install)
        return self._path
