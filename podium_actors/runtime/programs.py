"""Finding a program when a desktop client started us without the shell's PATH."""

import os
from collections.abc import Sequence
from pathlib import Path

import msgspec

from podium_actors.errors import Code, UndeliveredError
from podium_actors.settings import Settings

_SUFFIXES = ("", ".exe", ".bat", ".cmd") if os.name != "nt" else (".exe", ".bat", ".cmd")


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
