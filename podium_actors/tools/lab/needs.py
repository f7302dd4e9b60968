"""Which of the caller's files a call will read. Everything here blocks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from podium_actors.automation.confinement import READ, WRITTEN, confine_read, marks_of
from podium_actors.automation.rive.kit import FOLDER as RIVE_KIT
from podium_actors.automation.saved.folder import SUFFIXES
from podium_actors.automation.saved.project import Project, find_project
from podium_actors.errors import PodiumError, invalid
from podium_actors.formats.user_yaml import load_documents
from podium_actors.runtime.files import user_path
from podium_actors.runtime.user_files import read_text
from podium_actors.runtime.working_folder import working_folder
from podium_actors.settings import Settings
from podium_actors.tools.declaration import Arguments

Reads = Literal["config", "flows"] | None  # how much of its project a call reads

MAX_WALKED = 50_000
VARIABLES = ("PODIUM_VAR_", "DEVICETOOLS_VAR_", "MAESTRO_")
# In a step, what is under these is for the app, whatever its keys are called.
APP_DATA = frozenset({"mock", "env", "payload", "data", "extras"})
_READ_BY = {"install": "path", "event": "paths"}
# The keys under which a flow names another file.
_NAMING = frozenset({"file", "files", "runFlow", "runScript", "addMedia", "flowsDir"})


@dataclass
class Needs:
    here: Path
    inputs: set[Path] = field(default_factory=set)  # files, and bundles such as an .app
    folders: set[Path] = field(default_factory=set)  # that must exist, even if empty
    outputs: set[Path] = field(default_factory=set)
    project: Project | None = None
    variables: dict[str, str] = field(default_factory=dict)


def path_fields(model: type[Arguments]) -> dict[str, str]:
    """Each one's mark, by its name."""
    fields = model.model_fields.items()
    return {name: mark for name, info in fields for mark in marks_of(info) & {READ, WRITTEN}}


def paths_of_step(step: dict[str, Any]) -> dict[str, list[str]]:
    """By key. A step may be unchecked yet, and a path that starts with a variable is not known."""
    found = {}
    for key in ("saveTo", _READ_BY.get(str(step.get("action")), "")):
        paths = given if isinstance(given := step.get(key), list) else [given]
        if paths and all(isinstance(p, str) and p and not p.startswith("{{") for p in paths):
            found[key] = list(map(str, paths))
    return found


def needs_of(args: Arguments, steps: object, settings: Settings, reads: Reads) -> Needs:
    needs = Needs(working_folder())
    search = _Search(needs, settings)
    for name, mark in path_fields(type(args)).items():
        given = getattr(args, name) or []
        for path in map(user_path, given if isinstance(given, list) else [given]):
            (search.output if mark == WRITTEN else search.input)(name, path)
    search.steps(steps)
    if reads:
        project = needs.project = find_project(settings.environ, getattr(args, "project", None))
        if project.chosen:
            needs.folders.add(project.root)
            needs.inputs |= {project.config_path} if project.config_path.is_file() else set()
        if reads == "config":
            return needs
        for folder in records_of(project) if project.chosen else ():
            search.flows(folder)
        if project.chosen or not any(getattr(args, key, None) for key in ("dir", "files", "yaml")):
            search.flows(project.flows_dir)
        inline = getattr(args, "yaml", None) or getattr(args, "flow", None)
        search.follow(inline if isinstance(inline, str) else "", needs.here)
        needs.variables = {k: v for k, v in settings.environ.items() if k.startswith(VARIABLES)}
    return needs


def records_of(project: Project) -> tuple[Path, ...]:
    """Where it keeps what tools have learned."""
    return project.root / ".state" / "waypoints", project.root / "segments"


def files_in(folder: Path, *, everything: bool = False) -> Iterator[Path]:
    walked = 0
    for parent, folders, files in os.walk(folder, followlinks=everything):
        if not everything:
            folders[:] = (name for name in folders if name[0] != "." and name != "node_modules")
        folders.sort()
        if (walked := walked + len(folders) + len(files)) > MAX_WALKED:
            raise invalid(
                f"{folder} holds over {MAX_WALKED:,} files, too many to send to another host.",
                "Name a folder that holds only what the call needs.",
            )
        yield from (path for name in sorted(files) if (path := Path(parent, name)).is_file())


class _Search:
    """What is missing or wrong is left for the worker to report, as any server would."""

    def __init__(self, needs: Needs, settings: Settings) -> None:
        self._needs = needs
        self._settings = settings

    def input(self, name: str, path: Path) -> None:
        if name == "dir":
            self.flows(path)
        elif name == "stubs_dir":
            self.stubs(path)
        elif name != "project":
            self.add(path)

    def stubs(self, path: Path) -> None:
        """A HAR file, a folder, or the `mappings` of one, whose fixtures lie beside it."""
        self.add(path)
        for folder in (path, *[path.parent / "__files"] * (path.name == "mappings")):
            for file in files_in(folder):
                confine_read(file, self._settings)
                self._needs.inputs.add(file)

    def output(self, name: str, path: Path) -> None:
        """Whoever refuses to overwrite something must see that it is there."""
        self._needs.outputs.add(path)
        if name == "junit":
            self.add(path)
        elif name == "target_dir":
            self._needs.inputs.update(files_in(path / RIVE_KIT))

    def flows(self, folder: Path) -> None:
        if os.path.isdir(folder):  # noqa: PTH112 - this one never raises
            self._needs.folders.add(folder)
            for path in files_in(folder):
                if path.suffix.lower() in SUFFIXES:
                    self.add(path)

    def add(self, path: Path) -> None:
        is_bundle = path.suffix.lower() == ".app" and os.path.isdir(path)  # noqa: PTH112 - as above
        if path in self._needs.inputs or not (is_bundle or os.path.isfile(path)):  # noqa: PTH113
            return
        confine_read(path, self._settings)
        self._needs.inputs.add(path)
        if path.suffix.lower() in SUFFIXES:
            self.follow(_text_of(path), path.parent)

    def steps(self, value: object) -> None:
        if isinstance(value, dict):
            for key, paths in paths_of_step(value).items():
                for path in map(user_path, paths):
                    (self._needs.outputs.add if key == "saveTo" else self.add)(path)
            value = [inner for key, inner in value.items() if key not in APP_DATA]
        for inner in value if isinstance(value, list) else ():
            self.steps(inner)

    def follow(self, text: str, folder: Path) -> None:
        documents: list[object] = []
        with suppress(PodiumError):
            documents = [each.value for each in load_documents(text, "flow")]
        self.steps(documents)
        for key, name in _named(documents):
            path = Path(os.path.normpath(folder / name))
            (self.flows if key == "flowsDir" else self.add)(path)


def _text_of(path: Path) -> str:
    with suppress(PodiumError):
        return read_text(path)
    return ""


def _named(value: object, key: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _named(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _named(inner, key)
    elif key in _NAMING and isinstance(value, str):
        yield key, value
