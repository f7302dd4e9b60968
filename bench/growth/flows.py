"""Flows, folders of them, variables and scenarios."""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from growth import Job
from podium_actors.automation.flow.maestro.compiler import compile_text
from podium_actors.automation.flow.maestro.workspace import load_folder
from podium_actors.automation.runs.scenario import beats_of
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.automation.saved.project import find_project
from podium_actors.formats.variables import Mask
from podium_actors.settings import Settings

Work = Callable[[], object]
SETTINGS = Settings.load({})


def _folder(files: dict[str, str]) -> tempfile.TemporaryDirectory[str]:
    """It goes with the work that holds it."""
    folder = tempfile.TemporaryDirectory()
    for name, text in files.items():
        Path(folder.name, name).write_text(text, "utf-8")
    return folder


def _compiler(folder: str) -> Compiler:
    return Compiler(SETTINGS, find_project({}, folder), flows_dir=Path(folder))


def _commands(count: int) -> Work:
    text = "".join(f"- tapOn: {{text: Item {n}, below: Title}}\n" for n in range(count))
    return lambda: compile_text(text, SETTINGS)


def _workspace(count: int) -> Work:
    names = [f"flow{n}" for n in range(count)]
    files = {f"{name}.yaml": "appId: a.b\n---\n- launchApp\n- tapOn: Next" for name in names}
    folder = _folder(
        {**files, "config.yaml": json.dumps({"executionOrder": {"flowsOrder": names}})}
    )
    return lambda: load_folder(Path(folder.name), SETTINGS).flows


def _saved(count: int) -> Work:
    folder = _folder({f"flow{n}.json": '[{"tap": "Next"}]' for n in range(count)})

    def work() -> object:
        compiler = _compiler(folder.name)
        return [compiler.of_name(path.stem) for path in compiler.folder.listed()]

    return work


def _scenario(count: int) -> Work:
    folder = _folder({})
    steps = [
        {"on": "a", "read": "id:code", "as": f"v{n}"}
        if n % 2 == 0
        else {"on": "b", "type": f"{{{{ v{n - 1} }}}}"}
        for n in range(count)
    ]
    return lambda: beats_of(steps, "ab", _compiler(folder.name))


def _masked_text(count: int) -> Work:
    mask = Mask()
    for n in range(10):
        mask.add(f"v{n}", f"secret {n}@example.com")
    text = "".join(
        f'[{n}] text: "Signed in as secret {n % 10}@example.com"\n' for n in range(count)
    )
    return lambda: mask.text(text)


def _variables(count: int) -> Work:
    lines = [f'[{n}] button: "Open item {n}" id=row_{n}' for n in range(100)]

    def work() -> object:
        mask = Mask()
        for n in range(count):
            mask.add(f"v{n}", f"{n}-secret@example.com")
        return mask(lines)

    return work


JOBS = [
    Job("Maestro commands compiled", 200, _commands),
    Job("flows of a workspace loaded", 40, _workspace),
    Job("saved flows loaded", 40, _saved),
    Job("steps of a scenario checked", 200, _scenario),
    Job("lines masked", 200, _masked_text),
    Job("variables sought in a screen", 20, _variables),
]
