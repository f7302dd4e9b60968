"""A named screen with the route that leads to it, kept in the project's `.state/`."""

import unicodedata
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict

from podium_actors.automation.saved.folder import VERSION, checked_name
from podium_actors.automation.saved.project import Project
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.json_file import render_json, shaped
from podium_actors.formats.user_text import closest
from podium_actors.runtime.files import explained, write_atomically
from podium_actors.runtime.user_files import read_json
from podium_actors.ui.screen import Screen
from podium_actors.ui.text import quoted


class Waypoint(BaseModel):
    model_config = ConfigDict(defer_build=True, frozen=True)

    version: int = VERSION
    screen: str  # its name, which may be empty
    digest: str
    app: str
    route: list[Any]  # steps, with placeholders in place of values

    def is_showing(self, screen: Screen) -> bool:
        return screen.digest == self.digest

    @property
    def label(self) -> str:
        return f"{quoted(self.screen)} #{self.digest[:4]}".removeprefix('"" ')


class Waypoints:
    """One file each, so that two calls never lose each other's. Everything here blocks."""

    def __init__(self, project: Project) -> None:
        self._folder = project.root / ".state" / "waypoints"

    def names(self) -> list[str]:
        with explained("read", self._folder):
            files = self._folder.glob("[!.]*.json")
            return sorted(unicodedata.normalize("NFC", path.stem) for path in files)

    def _path(self, name: str) -> Path:
        return self._folder / f"{checked_name(name)}.json"

    def _existing(self, name: str) -> Path:
        with explained("read", path := self._path(name)):
            exists = path.exists()
        if not exists:
            close = closest(name, self.names())
            raise PodiumError(
                Code.NOT_FOUND,
                f"There is no waypoint {quoted(name)} in {self._folder}.",
                f"Did you mean {close}?" if close else "See flow_store's list, or pass project.",
            )
        return path

    def read(self, name: str) -> Waypoint:
        path = self._existing(name)
        return shaped(Waypoint, read_json(path, newest=VERSION), path)

    def save(self, name: str, waypoint: Waypoint) -> Path:
        path = self._path(name)
        write_atomically(path, render_json(waypoint.model_dump(), path))
        return path

    def delete(self, name: str) -> Path:
        with explained("delete", path := self._existing(name)):
            path.unlink()
        return path
