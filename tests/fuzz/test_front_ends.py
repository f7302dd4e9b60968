import io
import json
from pathlib import Path

import pytest
import tomlkit
from PIL import Image

from podium_actors import generate_schema
from podium_actors.formats import jsonc
from podium_actors.formats.media.images import png_within, shrunk
from podium_actors.frontends.dashboard.page import render_trace
from podium_actors.frontends.dashboard.traces import newest_traces
from podium_actors.frontends.installing.clients import CLIENTS
from podium_actors.frontends.installing.edits import NAME, with_server
from podium_actors.frontends.terminal.calling import typed
from podium_actors.ui.audit.accessibility import AUDIT_TYPES, audit_tree
from podium_actors.ui.audit.apple import parse_issues
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.survey import Ruler, Survey
from podium_actors.ui.geometry import Rect
from podium_actors.ui.snapshot import text_form
from podium_actors.ui.snapshot.json_form import element_list
from podium_actors.ui.snapshot.refs import RefBook
from podium_actors.ui.trees.android import parse_dump
from podium_actors.ui.trees.ios import decode_json
from tests.frontends.test_install import COMMENTED
from tests.over_http.traces import two_device_trace
from tests.ui.screens import dump, node, window

FORM = dump(
    window(
        node("TextView", "Email *", (0, 100, 300, 150)),
        node("EditText", "", (0, 160, 900, 260), id="email", focused=True),
        node(
            "ScrollView",
            "",
            (0, 300, 1000, 900),
            node("RadioButton", "A", (0, 300, 200, 400), checkable=True, clickable=True),
            node("RadioButton", "B", (190, 300, 400, 400), checkable=True, clickable=True),
            scrollable=True,
        ),
        node("Button", "Save", (0, 1000, 900, 1100), clickable=True),
    )
)
ENTRY = {"command": "c", "args": ["a"]}


@pytest.mark.parametrize(
    ("name", "seeds"),
    [
        ("vscode", [COMMENTED, json.dumps({"servers": {"a": {}, NAME: {"env": {"k": 1}}}})]),
        (
            "codex",
            [
                f'a = 1 # b\n[mcp_servers.x]\nc = "d"\n[t]\n[mcp_servers.{NAME}]\nargs = []\n',
                'mcp_servers = { x = { c = "d" } }\n',
                'mcp_servers.x.c = "d"\n[t]\na = 1\n',
            ],
        ),
    ],
)
def test_a_clients_file_is_refused_or_left_valid_with_the_rest_as_it_was(fuzz, name, seeds):
    client = CLIENTS[name]

    def loads(text):
        return tomlkit.parse(text).unwrap() if name == "codex" else jsonc.loads(text)

    def others(text):
        config = loads(text) if text.strip() else {}
        config.get(client.key, {}).pop(NAME, None)
        return json.dumps({k: v for k, v in config.items() if v != {}}, sort_keys=True, default=str)

    def install_and_undo(text):
        installed = with_server(Path(client.project_file), client, ENTRY, text)
        assert loads(installed)[client.key][NAME]["command"] == "c"
        undone = with_server(Path(client.project_file), client, None, installed)
        assert others(text) == others(installed) == others(undone)

    fuzz(install_and_undo, *seeds)


def test_the_arguments_of_call(fuzz):
    def parse(line):
        typed("run_matrix", [w for w in line.split() if w != "-" and "@" not in w])  # no file

    fuzz(parse, 'udids=a,b shard=true timeoutMs=5 axes={"a":[1]} steps=[{}] {"yaml":"x"}')


def test_a_trace(fuzz, tmp_path):
    (path := tmp_path / "run" / "trace.json").parent.mkdir()

    def show(data):
        path.write_bytes(data)
        json.dumps(newest_traces(tmp_path))
        render_trace(path).encode()

    fuzz(show, json.dumps(two_device_trace()).encode())


def test_a_screenshot(fuzz):
    Image.linear_gradient("L").resize((16, 16)).save(png := io.BytesIO(), "PNG")
    fuzz(lambda data: shrunk(png_within(data), 8), b"[Warning] displays\n" + png.getvalue())


def test_a_form_from_outside(fuzz):
    listed, _ = element_list(parse_dump(FORM), compact=True)
    frame = {"x": 0, "y": 0, "width": 400, "height": 800}
    idb = [
        {"type": "Application", "AXLabel": "App", "frame": frame},
        {"type": "TextField", "AXLabel": "Name", "frame": {**frame, "y": 90, "height": 40}},
    ]
    fuzz(generate_schema, FORM.encode(), json.dumps({"elements": listed}), json.dumps(idb))


def test_whatever_tree_parses_can_be_shown_and_audited(fuzz):
    ruler = Ruler(bounds=Rect(0, 0, 1000, 2000), unit="dp", smallest_target=48, status_bar=60)

    def show(xml):
        screen, refs = parse_dump(xml), RefBook()
        text_form.changes(refs.read(parse_dump(FORM)), snapshot := refs.read(screen))
        text_form.lines(snapshot, frames=True)
        element_list(screen, compact=True)
        survey = Survey(screen, ruler)
        finding_list(screen, lint(survey).findings + audit_tree(survey, AUDIT_TYPES).findings)

    fuzz(show, FORM)


def test_apples_audit(fuzz):
    issue = {
        "auditType": "XCUIAccessibilityAuditTypeHitRegion",
        "compactDescription": "Small",
        "elementAttributes": {"type": "Button", "rect": {"x": 1, "y": 2, "width": 3, "height": 4}},
    }
    fuzz(lambda text: parse_issues(decode_json(text)), json.dumps([issue]))
