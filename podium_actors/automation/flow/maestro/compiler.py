"""From Maestro's YAML to a `Flow`. It reads files, so it belongs in a thread."""

import os
import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, TypeVar

from podium_actors.automation.confinement import confine_read
from podium_actors.automation.flow.maestro import control
from podium_actors.automation.flow.maestro.checking import build, check
from podium_actors.automation.flow.maestro.checks import Script, When
from podium_actors.automation.flow.maestro.command import Command
from podium_actors.automation.flow.maestro.syntax import (
    Place,
    css_in,
    in_full,
    is_optional,
    named,
    title_of,
    two_parts,
)
from podium_actors.automation.flow.maestro.table import COMMANDS
from podium_actors.automation.flow.model import Block, Do, Flow, Late
from podium_actors.automation.flow.stage import SCRIPT, strings_in, varies
from podium_actors.errors import excerpt
from podium_actors.formats.user_text import closest
from podium_actors.formats.user_yaml import Items, Map, line_of, load_documents
from podium_actors.formats.variables import PLACEHOLDER
from podium_actors.runtime.user_files import read_text
from podium_actors.runtime.working_folder import working_folder
from podium_actors.settings import Settings

T = TypeVar("T")

INLINE = "yaml"  # stands for the file in the errors of an inline flow
MAX_COMMANDS = 5_000  # with every include written out
MAX_NESTING = 24
MAX_CHARACTERS = 8_000_000

_HOST_OBJECTS = re.compile(
    r"(?<![\w.$])(http(?=\s*\.\s*(?:get|post|put|delete|request)\b)|faker\b)"
)
_HEADER_KEYS = ("appId", "onFlowStart", "onFlowComplete", "tags", "env")


def compile_file(path: Path, settings: Settings) -> Flow:
    confine_read(path, settings)
    place = Place(str(path), path.parent, includers=(os.path.realpath(path),))
    return replace(_Compiler(settings).flow(read_text(path), place, path.stem), path=path)


def compile_text(text: str, settings: Settings, folder: Path | None = None) -> Flow:
    """What it includes is sought in `folder`, else in the working one."""
    return replace(
        _Compiler(settings).flow(text, Place(INLINE, folder or working_folder()), "flow"), text=text
    )


class _Compiler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._needs: dict[str, None] = {}
        self._ours: tuple[str, Place] | None = None  # a command that Maestro lacks
        self._placeholders: set[str] = set()
        self._commands = self._characters = 0
        self._documents = cache(load_documents)  # a login is included many times

    def flow(self, text: str, place: Place, name: str) -> Flow:
        header, root = self._file(text, place)
        if self._ours and self._needs:
            raise self._ours[1].mistake(
                f"Maestro has no {self._ours[0]}, but is needed for {next(iter(self._needs))}.",
                "Take one of them out. network_mock can set a mock before the flow.",
            )
        return Flow(
            name=header.name or name,
            root=root,
            app_id=header.app_id,
            tags=header.tags,
            needs=list(self._needs),
            placeholders=frozenset(self._placeholders),
        )

    def _file(self, text: str, place: Place) -> tuple[control.Header, Block]:
        (given, line), (commands, first) = two_parts(self._documents(text, place.file), place)
        for key in given:
            if key not in _HEADER_KEYS and (meant := closest(key, _HEADER_KEYS, cutoff=0.85)):
                at = replace(place, line=line_of(given, [key]))
                raise at.mistake(f"the header has no key {key}.", f"Did you mean {meant}?")
        check(control.Header, given, "header", place.file, line)
        header = build(control.Header, "header", given)
        place = replace(place, app_id=header.url or header.app_id or place.app_id, line=line)
        self._scan([header.env, place.app_id], place)
        return header, Block(
            action="flow",
            title=header.name or Path(place.file).name,
            where=str(place),
            env=[header.env],
            on_start=self._list(given.get("onFlowStart"), place),
            body=self._list(commands, replace(place, line=first)),
            on_complete=self._list(given.get("onFlowComplete"), place),
        )

    def _list(self, items: Items | None, place: Place) -> list[Do | Block]:
        if place.depth > MAX_NESTING:
            raise place.mistake(f"flows nest over {MAX_NESTING} deep.", "Nest them less.")
        nodes = (
            self._command(item, replace(place, line=line_of(items, [n]), depth=place.depth + 1))
            for n, item in enumerate(items or ())
        )
        return [node for node in nodes if node]

    def _command(self, item: object, place: Place) -> Do | Block | None:
        self._count(place, commands=1)
        name, given = named(item, place)
        model = COMMANDS[name].model if name in COMMANDS else None
        if model is None:
            self._need(excerpt(name, 40), place)
            return None
        given = in_full(model, name, given, place)
        own = {key: value for key, value in given.items() if key != "commands"}
        self._scan(own, place)
        lacking = list(model.lacks(given)) if issubclass(model, Command) else []
        lacking = lacking or check(model, given, name, place.file, place.line)
        ours = issubclass(model, Command) and model.ours
        if ours and lacking:
            raise place.mistake(f"{lacking[0]} is not an option.")
        self._ours = (name, place) if ours else self._ours
        for option in [] if ours else [*lacking, *css_in(own)]:
            self._need(option if name in option else f"{option} in {name}", place)
        head: dict[str, Any] = {
            "action": name,
            "title": title_of(name, given),
            "where": str(place),
            "optional": is_optional(given),
        }
        if model is control.RunScript:
            return Do(**head, step=self._script(given, place), when=self._when(given.get("when")))
        if not issubclass(model, Command):
            return self._block(name, given, place, head)
        if name == "addMedia":
            own["files"] = [str(self._find(file, place)) for file in given["files"]]
        own["optional"] = head["optional"]
        return Do(**head, step=self._built(own, partial(build, model, name)))

    def _block(self, name: str, given: Map, place: Place, head: dict[str, Any]) -> Block:
        if given.get("file") is None:
            inner = Block(**head, body=self._list(given.get("commands"), place))
        else:
            inner = replace(self._include(given["file"], place), **head)
        when = self._when(given.get("when") or given.get("while"))
        block = replace(inner, env=[given.get("env") or {}, *inner.env], when=when)
        if name == "retry":
            retries: object = {"maxRetries": given.get("maxRetries"), "commands": []}
            return replace(block, retries=self._built(retries, _retries))
        if name == "repeat" and given.get("times") is None:
            return replace(block, times=None)
        if name == "repeat":
            times: object = {"times": given["times"], "commands": []}
            return replace(block, times=self._built(times, _times))
        return block

    def _include(self, file: str, place: Place) -> Block:
        path = self._find(file, place)
        chain = (*place.includers, os.path.realpath(path))
        if chain[-1] in place.includers:
            names = " > ".join(Path(link).name for link in chain[chain.index(chain[-1]) :])
            raise place.mistake(f"the flow includes itself: {names}.", "To loop, use repeat.")
        inner = replace(place, file=str(path), folder=path.parent, includers=chain, line=1)
        return self._file(self._read(path, place), inner)[1]

    def _script(self, given: Map, place: Place) -> Script | Late[Script]:
        source = self._read(self._find(given["file"], place), place)
        self._scan_script(source, place)
        return self._built(given.get("env") or {}, lambda env: Script(source=source, env=env))

    def _when(self, given: Map | None) -> When | Late[When] | None:
        return self._built(given, partial(build, When, "when")) if given else None

    def _built(self, given: object, builder: Callable[[Any], T]) -> T | Late[T]:
        # Of a flow that goes to Maestro nothing is ever built, and some of it cannot be.
        late = self._needs or any(map(varies, strings_in(given)))
        return Late(given, builder) if late else builder(given)

    def _read(self, path: Path, place: Place) -> str:
        text = read_text(path)
        self._count(place, characters=len(text))
        return text

    def _count(self, place: Place, commands: int = 0, characters: int = 0) -> None:
        self._commands += commands
        self._characters += characters
        if self._commands > MAX_COMMANDS or self._characters > MAX_CHARACTERS:
            limits = f"{MAX_COMMANDS:,} commands or {MAX_CHARACTERS:,} characters"
            raise place.mistake(f"with its includes, the flow has over {limits}.", "Use repeat.")

    def _find(self, file: str, place: Place) -> Path:
        path = Path(os.path.normpath(place.folder / file))
        confine_read(path, self._settings)
        if os.path.isfile(path):  # noqa: PTH113 - this one never raises
            return path
        if varies(file):
            fix = "A file's name takes no variables: choose among runFlow commands with when."
        elif os.path.isdir(path.parent) and (  # noqa: PTH112 - as above
            meant := closest(path.name, (other.name for other in path.parent.glob("*.*")))
        ):
            fix = f"Did you mean {meant}?"
        else:
            fix = "Create it, or give its path from the folder of the file that names it."
        raise place.mistake(
            f"there is no file {excerpt(file)} (sought at {excerpt(str(path))}).", fix
        )

    def _scan(self, given: object, place: Place) -> None:
        self._count(place, characters=len(repr(given)))  # with aliases written out
        for text in strings_in(given):
            self._placeholders.update(PLACEHOLDER.findall(SCRIPT.sub("", text)))
            for escape, script in SCRIPT.findall(text):
                self._scan_script("" if escape else script, place)

    def _scan_script(self, script: str, place: Place) -> None:
        for name in _HOST_OBJECTS.findall(script):
            self._need(f"{name} in a script", place)

    def _need(self, what: str, place: Place) -> None:
        self._needs[f"{what} ({place})"] = None


def _retries(given: object) -> int:
    return min(build(control.Retry, "retry", given).max_retries, control.MAX_RETRIES)


def _times(given: object) -> int:
    return int(build(control.Repeat, "repeat", given).times or 0)
