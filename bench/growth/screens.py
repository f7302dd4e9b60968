"""What is made of a screen once it is read, and the files of the front ends."""

import json
from collections.abc import Callable
from pathlib import Path

from growth import Job
from podium_actors.frontends.installing.clients import CLIENTS
from podium_actors.frontends.installing.edits import with_server
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.survey import Ruler, Survey
from podium_actors.ui.forms.generate import generate_schema
from podium_actors.ui.screen import Screen
from podium_actors.ui.snapshot import text_form
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.trees.android import parse_dump

Work = Callable[[], object]


def _screen(rows: int, first: int = 0) -> Screen:
    """A form of rows, all in view, each with a caption, a field and a button."""

    def node(kind: str, text: str, left: int, top: int, more: str = "") -> str:
        box = f"[{left},{top}][{left + 300},{top + 60}]"
        return f'<node class="android.widget.{kind}" text="{text}" bounds="{box}" {more}/>'

    body = "".join(
        f'<node class="android.view.ViewGroup" bounds="[0,{n * 60}][1000,{n * 60 + 60}]">'
        + node("TextView", f"Item {first + n}", 0, n * 60)
        + node("EditText", "", 320, n * 60)
        + node("Button", "Delete", 640, n * 60, 'clickable="true"')
        + "</node>"
        for n in range(rows)
    )
    whole = f'class="android.widget.ScrollView" scrollable="true" bounds="[0,0][1000,{rows * 60}]"'
    return parse_dump(f'<hierarchy rotation="0"><node {whole}>{body}</node></hierarchy>')


def _snapshots(rows: int) -> Work:
    screens = _screen(rows), _screen(rows, first=3)

    def work() -> object:
        before, after = map(RefBook().read, screens)
        return text_form.lines(before), text_form.changes(before, after)

    return work


def _lint(rows: int) -> Work:
    screen = _screen(rows)
    ruler = Ruler(bounds=screen.bounds, scale=2, unit="dp", smallest_target=48)
    return lambda: finding_list(screen, lint(Survey(screen, ruler)).findings)


def _schema(rows: int) -> Work:
    screen = _screen(rows)
    return lambda: generate_schema(screen)


def _install(projects: int) -> Work:
    history = {"history": [{"display": 'Fix "it" // now\n' * 20}], "mcpServers": {}}
    text = json.dumps({"projects": {f"/src/{n}": history for n in range(projects)}}, indent=2)
    return lambda: with_server(Path("a.json"), CLIENTS["claude-code"], {"command": "c"}, text)


JOBS = [
    Job("rows in a snapshot and its changes", 100, _snapshots),
    Job("rows linted", 50, _lint),
    Job("fields in a form's schema", 50, _schema),
    Job("projects in a client's file", 200, _install),
]
