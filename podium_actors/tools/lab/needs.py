"""Which of the caller's files a call will read. Everything here blocks."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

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

MAX_WALKED = 50_000
VARIABLES = ("PODIUM_VAR_", "DEVICETOOLS_VAR_", "MAESTRO_")
# The keys under which a flow names another file.
_NAMING = frozenset({"file", "files", "runFlow", "runScript", "addMedia", "bodyFile"})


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


def needs_of(args: Arguments, settings: Settings, *, in_a_project: bool) -> Needs:
    needs = Needs(working_folder())
    search = _Search(needs, settings)
    for name, mark in path_fields(type(args)).items():
        given = getattr(args, name) or []
        for path in map(user_path, given if isinstance(given, list) else [given]):
            if mark == WRITTEN:
                search.output(name, path)
            elif name == "dir":
                search.flows(path)
            elif name != "project":
                search.add(path)
    if in_a_project:
        project = needs.project = find_project(settings.environ, getattr(args, "project", None))
        if project.chosen:
            needs.folders.add(project.root)
            needs.inputs |= {project.config_path} if project.config_path.is_file() else set()
            for folder in records_of(project):
                search.flows(folder)
        if not any(getattr(args, source, None) for source in ("dir", "files", "yaml")):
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
                if path.suffix in SUFFIXES:
                    self.add(path)

    def add(self, path: Path) -> None:
        is_bundle = path.suffix == ".app" and os.path.isdir(path)  # noqa: PTH112 - as above
        if path in self._needs.inputs or not (is_bundle or os.path.isfile(path)):  # noqa: PTH113
            return
        confine_read(path, self._settings)
        self._needs.inputs.add(path)
        if path.suffix in (".yaml", ".yml"):
            self.follow(_text_of(path), path.parent)

    def follow(self, text: str, folder: Path) -> None:
        names: list[str] = []
        with suppress(PodiumError):
            names = list(_named([each.value for each in load_documents(text, "flow")]))
        for name in names:
            self.add(Path(os.path.normpath(folder / name)))


def _text_of(path: Path) -> str:
    with suppress(PodiumError):
        return read_text(path)
    return ""


def _named(value: Any, *, naming: bool = False) -> Iterator[str]:  # noqa: ANN401 - any YAML
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _named(inner, naming=key in _NAMING)
    elif isinstance(value, list):
        for inner in value:
            yield from _named(inner, naming=naming)
    elif naming and isinstance(value, str):
        yield value
