"""A folder of saved flows: `<name>.json` holds steps, `<name>.yaml` a Maestro flow.

It is laid out as device-devtools and mobile-automator lay theirs out. Everything here blocks.
"""

import os
import re
import threading
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.json_file import render_json, shaped
from podium_actors.formats.project_config import Text
from podium_actors.formats.user_text import closest
from podium_actors.runtime.files import explained, write_atomically
from podium_actors.runtime.user_files import file_named, read_json, suffix_of
from podium_actors.ui.text import quoted

VERSION = 1
MANIFEST = "_manifest.json"
SUFFIXES = (".json", ".yaml", ".yml")
_WORKSPACE_FILES = ("config.yaml", "config.yml", "config.json")

# A change reads the manifest and writes it back, so two at once would lose one.
_changing = threading.Lock()


class Parameter(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    required: bool | None = None
    default: Text | None = None
    description: str | None = None


class About(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    description: str | None = None
    tags: list[str] | None = None
    params: dict[str, Parameter] | None = None

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(include={"description", "tags", "params"}, exclude_none=True)


class _StepsFile(About):
    steps: list[Any] = Field(min_length=1)


class _Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    flows: dict[str, About] | None = None


@dataclass(frozen=True)
class SavedFlow:
    name: str
    path: Path
    about: About
    steps: list[Any] | None  # None for Maestro's YAML


def checked_name(name: str) -> str:
    """Of something new. Marks count as letters, since many scripts cannot do without them."""
    letters = all(unicodedata.category(c)[0] in "LMN" or c in "-_" for c in name)
    if not letters or not 0 < len(name.encode(errors="replace")) <= 200:
        raise invalid(
            f"{quoted(name)} cannot be a name.",
            "Use letters, digits, - and _, with no folder and no extension.",
        )
    return unicodedata.normalize("NFC", name)


def holds_steps(path: Path) -> bool:
    return suffix_of(path) == ".json"


class FlowFolder:
    """It remembers what it has read, so each call makes its own."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._read: dict[Path, SavedFlow] = {}

    @cached_property
    def _files(self) -> list[Path]:
        with explained("read", self.path):
            found = sorted(self.path.iterdir()) if self.path.exists() else []
            return [path for path in found if suffix_of(path) in SUFFIXES and path.is_file()]

    @cached_property
    def _by_name(self) -> Mapping[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for path in self._files:
            for name in (path.stem, path.name) if path.name.lower() != MANIFEST else ():
                index.setdefault(unicodedata.normalize("NFC", name), []).append(path)
        return index

    @property
    def _manifest_path(self) -> Path:
        return file_named(self.path, MANIFEST) or self.path / MANIFEST

    @cached_property
    def manifest(self) -> Mapping[str, About]:
        return shaped(_Manifest, self._raw_manifest(), self._manifest_path).flows or {}

    def _raw_manifest(self) -> dict[str, Any]:
        path = file_named(self.path, MANIFEST)
        return (path and read_json(path, newest=VERSION)) or {}

    def listed(self) -> list[Path]:
        flows = (path for path in self._files if path.name.lower() not in _WORKSPACE_FILES)
        return sorted((p for p in flows if p.name[0] not in "_."), key=lambda p: p.stem.casefold())

    def _named(self, name: str) -> list[Path]:
        """A name is only ever compared with what the folder holds, never joined to its path."""
        return self._by_name.get(unicodedata.normalize("NFC", name), [])

    def locate(self, name: str) -> Path:
        if re.search(r"[/\\\0]|^\.\.?$", name):
            raise invalid(
                f"The flow name {quoted(name)} leaves its folder.",
                "Give a name from flow_store's list. A file elsewhere goes in files.",
            )
        found = self._named(name)
        if not found:
            close = closest(name, (path.stem for path in self.listed()))
            raise PodiumError(
                Code.NOT_FOUND,
                f"There is no flow {quoted(name)} in {self.path}.",
                f"Did you mean {close}?" if close else "See flow_store's list, or pass project.",
            )
        if len(found) > 1:
            files = " and ".join(path.name for path in found)
            raise PodiumError(Code.AMBIGUOUS, f"There are both {files}.", "Add the extension.")
        return found[0]

    def read(self, path: Path) -> SavedFlow:
        if path not in self._read:
            if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(self.path)):
                raise invalid(
                    f"{path} is a link that leaves its folder.", "Copy the flow into the folder."
                )
            about, steps = self.manifest.get(path.stem, About()), None
            if holds_steps(path):
                held = read_json(path, newest=VERSION)
                own = shaped(_StepsFile, {"steps": held} if isinstance(held, list) else held, path)
                about, steps = About(**about.as_json() | own.as_json()), own.steps
            self._read[path] = SavedFlow(path.stem, path, about, steps)
        return self._read[path]

    def place_for(self, name: str, suffix: str) -> Path:
        """A flow of the other kind is never replaced, nor put in the shadow."""
        name = checked_name(name)
        held = self._named(name)
        other = [path for path in held if holds_steps(path) != (suffix == ".json")]
        if other or name.lower() + suffix in (MANIFEST, *_WORKSPACE_FILES):
            taken = other[0].name if other else name + suffix
            raise invalid(f"That name is taken by {taken}.", "Choose another, or delete that flow.")
        return held[0] if held else self.path / (name + suffix)

    def save_steps(self, path: Path, steps: list[Any], about: About, needs: list[str]) -> None:
        keys = {"version": VERSION, "name": path.stem, **about.as_json(), "vars": needs}
        write_atomically(path, render_json({**keys, "steps": steps}, path))

    def save_yaml(self, path: Path, text: str, about: About) -> None:
        with _changing:
            _ = self.manifest  # one that cannot be read is not overwritten
            write_atomically(path, text.encode(errors="replace"))
            if keys := about.as_json():
                manifest = {"version": VERSION, **self._raw_manifest()}
                flows = manifest["flows"] = manifest.get("flows") or {}
                flows[path.stem] = flows.get(path.stem, {}) | keys
                write_atomically(self._manifest_path, render_json(manifest, MANIFEST))

    def delete(self, path: Path) -> None:
        with _changing:
            described = path.stem in self.manifest and len(self._named(path.stem)) == 1
            with explained("delete", path):
                path.unlink()
            if described:
                manifest = self._raw_manifest()
                manifest["flows"].pop(path.stem, None)
                write_atomically(self._manifest_path, render_json(manifest, MANIFEST))
