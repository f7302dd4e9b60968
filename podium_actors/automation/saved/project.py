"""Finding a project, and reading and changing its configuration."""

import os
import shutil
import threading
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.json_file import render_json, shaped
from podium_actors.formats.project_config import VERSION, Config, filled_in, with_value
from podium_actors.runtime.files import explained, staged, user_path, write_atomically
from podium_actors.runtime.threads import offload
from podium_actors.runtime.user_files import file_named, read_json
from podium_actors.runtime.working_folder import working_folder
from podium_actors.settings import Settings

MARKER = ".devicetools"
CONFIG = "config.json"
_VARIABLE_PREFIXES = ("PODIUM_VAR_", "DEVICETOOLS_VAR_")

# A change reads the file and writes it back, so two at once would lose one.
_changing = threading.Lock()


@dataclass(frozen=True)
class Project:
    root: Path
    config_path: Path
    written: Mapping[str, Any]  # what the file holds, without defaults
    config: Config
    environ: Mapping[str, str]
    chosen: bool  # false for a working directory that merely stands in for a project

    @property
    def flows_dir(self) -> Path:
        given = self.config.paths.flows_dir
        return user_path(given if given.startswith("~") else str(self.root / given))

    def variable(self, name: str) -> str | None:
        """From the environment, else from the configuration."""
        suffix = name.upper().replace("-", "_").replace(".", "_")
        for prefix in _VARIABLE_PREFIXES:
            if (value := self.environ.get(prefix + suffix)) is not None:
                return value
        return self.config.vars.get(name)

    def require_chosen(self) -> None:
        """A server's working directory is wherever its client started it."""
        if not self.chosen:
            raise invalid(
                f"No project was named, and {self.root} is not one.",
                "Pass project (a folder), or set DEVICETOOLS_PROJECT. The project tool makes one.",
            )


async def load_project(settings: Settings, given: str | None = None) -> Project:
    """`given` is a folder or a config file. With no project at all, every key has its default."""
    return await offload(lambda: find_project(settings.environ, given), owner="project")


def find_project(environ: Mapping[str, str], given: str | None) -> Project:
    if named := given or environ.get("DEVICETOOLS_CONFIG") or environ.get("DEVICETOOLS_PROJECT"):
        path = user_path(named)
        with explained("read", path):
            if not path.exists():
                raise PodiumError(
                    Code.FILE_ERROR,
                    f"There is no project at {path}.",
                    "Name a project's folder, or make one: project with action init.",
                )
            return _read(_config_in(path) if path.is_dir() else path, environ)
    with explained("read", Path()):
        here = working_folder()
        for folder in (here, *here.parents):
            if (folder / MARKER).is_file() or _marked_by_a_folder(folder):
                return _read(_config_in(folder), environ)
    return Project(here, here / CONFIG, {}, Config(), environ, chosen=False)


def _config_in(folder: Path) -> Path:
    return file_named(folder, CONFIG) or folder / CONFIG


def _marked_by_a_folder(folder: Path) -> bool:
    return (folder / MARKER).is_dir() and _config_in(folder).is_file()


def _read(path: Path, environ: Mapping[str, str]) -> Project:
    written = read_json(path, newest=VERSION) if path.exists() else {}
    return Project(path.parent, path, written, shaped(Config, written, path), environ, chosen=True)


def init_project(folder: Path, environ: Mapping[str, str]) -> tuple[Project, list[str]]:
    """Adds what is missing and changes no value. Also returns the names of what it wrote."""
    with _changing, explained("write", folder):
        folder.mkdir(parents=True, exist_ok=True)
        project, wrote = _read(_config_in(folder), environ), []
        if (whole := filled_in(project.written)) != project.written:
            _write(project.config_path, whole)
            wrote.append(CONFIG)
        if not (folder / MARKER).exists():
            write_atomically(folder / MARKER, b"")
            wrote.append(MARKER)
        if not project.flows_dir.exists():
            project.flows_dir.mkdir(parents=True)
            wrote.append(project.config.paths.flows_dir)
        return _read(project.config_path, environ), wrote


def set_key(project: Project, key: str, text: str, *, new: bool) -> Project:
    project.require_chosen()
    with _changing:
        written = _read(project.config_path, project.environ).written or {"version": VERSION}
        _write(project.config_path, with_value(written, key, text, new=new))
        return _read(project.config_path, project.environ)


def _write(path: Path, config: Mapping[str, Any]) -> None:
    data = render_json(config, path)
    # Through a link, and no more readable than it was: it may hold variables.
    with staged(Path(os.path.realpath(path))) as draft:
        draft.touch()
        if path.exists():
            shutil.copymode(path, draft)
        draft.write_bytes(data)
