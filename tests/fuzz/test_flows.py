"""Whatever a flow, a script's name or a configuration holds, loading it is no internal error."""

import json
import random
from contextlib import suppress
from importlib.resources import files

import pytest

from podium_actors.automation.flow.maestro.compiler import compile_text
from podium_actors.automation.flow.maestro.export import export
from podium_actors.automation.flow.maestro.table import COMMANDS
from podium_actors.automation.flow.maestro.workspace import load_folder
from podium_actors.automation.runs.scenario import beats_of
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.automation.saved.project import find_project, init_project, set_key
from podium_actors.automation.saved.waypoints import Waypoints
from podium_actors.errors import PodiumError
from podium_actors.formats.json_file import parse_json
from podium_actors.formats.user_text import decode_text
from podium_actors.formats.user_yaml import load_documents
from podium_actors.formats.variables import Mask
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.validation import validate
from tests.flows.writing import flow, write

SETTINGS = Settings.load({})
SHEET = files("podium_actors.automation.flow.maestro").joinpath("cheat_sheet.yaml")
STEPS = [
    [{"tap": "id:a @below {{ v }}", "index": 0}, {"tap": [1, 2]}, {"tap": {"text": "A"}}],
    [{"type": "{{ v }}", "into": "label:B", "submit": True}, {"key": "hide"}, {"back": True}],
    [{"swipe": [1, 2, 3, 4]}, {"scroll": "down", "until": "C", "max_swipes": 3}],
    [{"wait": "screen:Home", "timeout": 2.5}, {"expect": "D"}, {"screenshot": True}],
    [{"app": "launch", "package": "a.b"}, {"open": "a://b"}, {"permission": "accept"}],
    [{"settings": "appearance", "value": "dark"}, {"permission": "grant", "name": "camera"}],
    [{"action": "waitMs", "ms": 1}, {"action": "tapText", "text": "E", "long": True}],
]
OF_A_PROJECT = [
    [{"read": "id:t", "as": "x", "pattern": "(\\d+)"}, {"type": "{{ x }}"}],
    [{"flow": "part", "env": {"v": "{{ v }}!"}}, {"app": "install", "path": "a.apk"}],
]


def json_of(*values):
    return [json.dumps(value).encode() for value in values]


@pytest.fixture
def folder(tmp_path):
    write(tmp_path, {"flows/part.yaml": flow("- inputText: ${v}"), "flows/s.js": "output.a = 1"})
    return tmp_path


def compiler_in(folder):
    return Compiler(SETTINGS, find_project({}, str(folder)), {"v": "word"}, bundle_id="a.b")


def test_text_and_yaml(fuzz):
    text = (
        "a: &x {b: [1, 'é', \"\\u00e9\"], c: !!str 2}\nd: {<<: *x}\ne: |\n  f\n---\n- ? g\n  : ~\n"
    )
    seeds = (text.encode(encoding) for encoding in ("utf-8", "utf-16", "utf-16-be", "utf-32"))
    fuzz(
        lambda data: load_documents(decode_text(data, "f"), "f", typed=True), *seeds, text.encode()
    )


def test_maestro_flows(fuzz, folder):
    header, _, commands = SHEET.read_text("utf-8").partition("---\n")
    groups = [group for group in commands.split("\n\n") if "\n- " in f"\n{group}"]
    naming = (
        '- runFlow: {file: "part.yaml", env: {v: "1"}}\n- runScript: "s.js"\n- addMedia: ["s.js"]'
    )
    seeds = (f"{header}---\n- back", *map(flow, [*groups, naming, naming]))
    fuzz(lambda text: compile_text(text, SETTINGS, folder / "flows"), *seeds)


def _any_value(rng, keys, depth=0):
    shape = rng.choice(["scalar", "list", "map", "map"] if depth < 3 else ["scalar"])
    if shape == "scalar" or (depth and rng.random() < 0.5):
        return rng.choice([None, "", "a", "1", "-1", "true", "${x}", "1,2", "up", "\0", "1e999"])
    parts = [_any_value(rng, [*keys, "text", "back"], depth + 1) for _ in range(rng.randrange(4))]
    return parts if shape == "list" else {rng.choice(keys): part for part in parts}


def test_any_shape_of_any_command():
    """Damage to a text seldom gives a command's keys the wrong shape."""
    rng, compiled = random.Random(1), 0
    for name, support in [*COMMANDS.items()] * 60:
        keys = [f.alias for f in support.model.model_fields.values()] if support.model else ["a"]
        with suppress(PodiumError):  # anything else would reach the caller as INTERNAL
            compile_text(flow(f"- {json.dumps({name: _any_value(rng, keys)})}"), SETTINGS)
            compiled += 1
    assert 500 < compiled < 2500


def test_a_workspace(fuzz, folder):
    def load(data):
        (folder / "config.yaml").write_bytes(data)
        return load_folder(folder, SETTINGS).flows

    seed = b"""flows: ["**", "{a,b}/[!x]?.yaml", "![a-c]*"]\nexcludeTags: ["slow"]
executionOrder: {continueOnFailure: false, flowsOrder: ["part"]}"""
    fuzz(load, seed)


def test_saved_flows(fuzz, folder):
    def load(data):
        (folder / "flows/f.json").write_bytes(data)
        return compiler_in(folder).of_name("f")

    whole = {"version": 1, "tags": ["a"], "params": {"v": {"default": 1}}, "steps": STEPS[1]}
    fuzz(load, *json_of(whole, *STEPS, *OF_A_PROJECT))


def test_a_manifest(fuzz, folder):
    def load(data):
        (folder / "flows/_manifest.json").write_bytes(data)
        return compiler_in(folder).of_name("part")

    about = {"tags": ["a"], "params": {"v": {"required": True}, "w": {"default": "{{ v }}"}}}
    fuzz(load, *json_of({"version": 1, "flows": {"part": about}}))


def test_a_configuration(fuzz, folder):
    def load(data):
        (folder / "config.json").write_bytes(data)
        project = find_project({}, str(folder))
        assert project.flows_dir.is_absolute()
        set_key(project, "timeouts.wait_seconds", "3", new=False)

    made, _ = init_project(folder, {})
    fuzz(load, *json_of(made.written | {"platform": "ios", "vars": {"a": 1}}))


def test_a_waypoint(fuzz, folder):
    write(folder, {".state/waypoints/w.json": ""})

    def load(data):
        (folder / ".state/waypoints/w.json").write_bytes(data)
        making = compiler_in(folder)
        return making.of_steps("w", Waypoints(making.project).read("w").route)

    fuzz(
        load, *json_of({"version": 1, "screen": "", "digest": "a1", "app": "a", "route": STEPS[0]})
    )


def test_scenarios(fuzz, folder):
    def load(text):
        arguments = {"devices": {"a": "1", "b": "2"}, "steps": parse_json(text, "steps")}
        given = validate(TOOLS["run_scenario"], arguments)
        return beats_of(given.steps, given.devices, compiler_in(folder))

    reading, typing = OF_A_PROJECT[0]
    both = {"parallel": [[{"on": "a", **reading}], {"on": "b", "flow": "part"}]}
    fuzz(load, json.dumps([both, {"on": ["a", "b"], **typing}]))


def test_what_is_exported_is_yaml(fuzz):
    def exported(text):
        given = validate(
            TOOLS["export_flow"], {"bundleId": "a", "steps": parse_json(text, "steps")}
        )
        written = export("a", given.steps).yaml
        try:
            assert len(load_documents(written, "f")) == 2
        except PodiumError as error:
            raise AssertionError(error.message) from None

    fuzz(exported, *map(json.dumps, STEPS))


def test_any_value_is_masked(fuzz):
    def masked(value):
        mask = Mask()
        mask.add("v", value)
        assert not value.strip() or "{{ v }}" in mask.text(f"= {value} =")

    fuzz(masked, "hunter2", "4242 4242", "İß\\ 'a\"\n(second line of a key)")
