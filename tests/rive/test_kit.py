"""A kit is generated in an empty folder, and its own runners are run as a user runs them."""

import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pytest

from podium_actors.automation.rive.kit import MAX_KIT_FILE_BYTES
from podium_actors.frontends.cli import main
from podium_actors.sandbox import Sandbox
from podium_actors.sandbox.android import webview
from tests import needs
from tests.contract.test_stored import keys_of
from tests.harness import APP, environment, eventually
from tests.limits.table import limit
from tests.rive.files import BOOLEAN, NUMBER, TRIGGER, artboard, game, riv, view_model

WIN = {"kind": "input", "type": "trigger", "path": "Game/Main/win"}
AWKWARD = "'\"$(touch x)`x`${{ x }}\\/</script>\n勝"


class Project:
    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.kit, self.src = folder / "rive-e2e", folder / "art" / "my game.riv"
        self.env = {}

    def init(self, data, *flags):
        self.src.parent.mkdir(parents=True, exist_ok=True)
        self.src.write_bytes(data)
        assert main(["init", "rive-e2e", str(self.folder), "--src", str(self.src), *flags]) == 0
        return self._capsys.readouterr().out

    def edit(self, name, change):
        document = json.loads((self.kit / name).read_bytes())
        change(document)
        (self.kit / name).write_text(json.dumps(document), encoding="utf-16")  # as PowerShell does

    def check(self, *arguments):
        code = main(["rive", "check", *arguments, "--kit", str(self.kit)])
        return code, "".join(self._capsys.readouterr())

    def run(self, runner, *flags):
        done = subprocess.run(
            [sys.executable, self.kit / f"run_{runner}.py", "--json", *flags],
            env=environment(self.env, self.folder.parent / "state"),
            capture_output=True,
            check=False,
        )
        assert done.stdout, done.stderr
        result = json.loads(done.stdout)
        assert done.returncode == (0 if result["ok"] else 1)
        return result


@pytest.fixture
def project(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("PODIUM_STATE_DIR", str(tmp_path / "state"))
    return Project(tmp_path / "project", capsys)


@pytest.fixture
def web_project(project, chromium, tab):  # noqa: ARG001
    """With the runtime where `npm install` would put it."""
    project.folder.mkdir()
    (project.folder / "node_modules").symlink_to(needs.npm("@rive-app/canvas").parents[1])
    project.env = {"PODIUM_BROWSER_URL": chromium.url}
    return project


def has_the_keys_of(example, report):
    """Other programs read a report, so it keeps the keys of the stored one."""
    stored = Path(__file__).parents[1] / "contract" / "stored" / "reports" / example
    return keys_of(json.loads(stored.read_bytes())) <= keys_of(report)


def missed(result):
    return {item["path"]: item["detail"] for item in result["items"] if not item["verified"]}


def test_a_working_file_passes_in_any_checkout(web_project):
    project = web_project
    data = game({AWKWARD: TRIGGER, "muted": BOOLEAN}, second_machine={"speed": NUMBER})
    project.init(data + view_model("Unbound", lives="number"), "--threshold", "1")
    moved = project.folder.rename(project.folder.with_name("moved"))
    project.kit = moved / "rive-e2e"
    result = project.run("web")
    assert (result["ok"], result["covered"], result["addressable"]) == (True, 7, 7), result
    assert project.run("drift")["ok"]


def test_a_knob_that_cannot_be_verified_fails_the_gate_until_it_is_ignored(web_project):
    web_project.init(game({"win": TRIGGER, "dud": TRIGGER}), "--threshold", "0.9")
    result = web_project.run("web")
    assert (result["ok"], result["coverage"]) == (False, 0.8)
    assert missed(result)["Game/Main/dud"].startswith("driven, not verified")
    web_project.edit("config.json", lambda config: config.update(ignore=["Game/Main/dud"]))
    assert web_project.run("web")["coverage"] == 1


def test_a_missed_expectation_fails_whatever_the_coverage_on_a_page_of_the_users(
    web_project, player
):
    late = "setTimeout(() => window.__RIVE_INSTANCES__ = [r], 300)"
    web_project.init(game(), "--url", player(game(), then=late), "--threshold", "0.5")
    web_project.edit("flows/smoke.json", lambda flow: flow["steps"][0].update(expectEvent="lost"))
    result = web_project.run("web")
    assert (result["ok"], result["covered"]) == (False, 5)
    assert result["unmetExpectations"] == ["Game/Main/win"]
    assert has_the_keys_of("rive-coverage.json", result)


def test_a_drift_report_keeps_its_keys(project):
    project.init(game())
    project.src.write_bytes(game({"win": TRIGGER, "muted": NUMBER, "new": NUMBER}))
    assert has_the_keys_of("rive-drift.json", json.loads(project.check("drift", "--json")[1]))


def test_an_empty_surface_fails_the_gate(web_project):
    assert "will fail" in web_project.init(riv(artboard("Logo")), "--threshold", "0")
    assert not web_project.run("web")["ok"]


async def test_a_kit_is_made_from_a_webview_and_run_in_it(project, chromium, tab, page, player):
    await page.navigate(player(game()))
    await eventually(lambda: page.evaluate("r.readyForPlaying"), 60)
    with Sandbox(android=1) as sandbox:
        phone, project.env = sandbox.android[0], sandbox.env
        webview.host_webview(phone, chromium.port, tab["id"], None)
        init = [sys.executable, "-m", "podium_actors", "init", "rive-e2e", project.folder]
        flags = ["--udid", phone.id, "--app-id", APP, "--webview", "/page-"]
        env = environment(sandbox.env, project.folder.parent / "state")
        await asyncio.to_thread(subprocess.run, [*init, *flags], env=env, check=True)
        assert (await asyncio.to_thread(project.run, "mobile"))["coverage"] == 1
        assert await page.evaluate("r.getTextRunValue('title')") == "Smoke test"
        await page.navigate(player(game({"win": TRIGGER, "muted": BOOLEAN})))
        drift = await asyncio.to_thread(project.run, "drift")
        assert [entry["path"] for entry in drift["removed"]] == ["Game/Main/level"]


@pytest.mark.parametrize(
    ("inputs", "code", "words"),
    [
        ({"win": TRIGGER, "muted": BOOLEAN, "level": NUMBER, "new": NUMBER}, 0, "added    number"),
        ({"win": TRIGGER, "muted": BOOLEAN}, 1, "removed  number       Game/Main/level"),
        ({"win": TRIGGER, "muted": NUMBER, "level": NUMBER}, 1, "Game/Main/muted (was boolean)"),
    ],
)
def test_drift_fails_on_a_removed_or_retyped_input_until_accepted(project, inputs, code, words):
    project.init(game())
    project.edit("flows/smoke.json", lambda flow: flow["steps"][0].update(expectEvent="won"))
    project.src.write_bytes(game(inputs))
    found = project.check("drift")
    assert found[0] == code
    assert words in found[1]
    assert project.check("drift", "--update")[0] == 0
    assert project.check("drift") == (0, "PASSED: nothing was removed or retyped.\n")
    steps = json.loads((project.kit / "flows/smoke.json").read_bytes())["steps"]
    assert steps[0]["expectEvent"] == "won"
    actions = {TRIGGER: "fire", BOOLEAN: "flip", NUMBER: "add"}
    assert {s["path"]: s["action"] for s in steps if s["kind"] == "input"} == {
        f"Game/Main/{name}": actions[type_] for name, type_ in inputs.items()
    }


@limit("Inside the app", "JSON file of a Rive kit", MAX_KIT_FILE_BYTES, "bytes", usual=300_000)
def test_a_kits_file_of_the_largest_size_is_read(project):
    project.init(game())
    contract = project.kit / "contract.json"
    for more, code in ((0, 0), (1, 2)):
        contract.write_bytes(contract.read_bytes().ljust(MAX_KIT_FILE_BYTES + more))
        assert project.check("drift")[0] == code


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be"])
def test_a_kit_edited_on_windows_is_read(project, encoding):
    project.init(game({"勝つ": TRIGGER}))
    project.edit("config.json", lambda config: config.update(src=r"..\art\my game.riv"))
    for path in project.kit.rglob("*.json"):
        text = json.dumps(json.loads(path.read_bytes()), indent=2, ensure_ascii=False)
        path.write_text(text, encoding, newline="\r\n")
    assert project.check("drift") == (0, "PASSED: nothing was removed or retyped.\n")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b'{"version": 1,\n"flow": "caf\xe9"}', "config.json:2: this is not UTF-8"),
        (b'{"version": 1,\n"flow": smoke}', "config.json, line 2"),
        (b'{"version": 1, "threshold": 1, "threshold": 0}', "comes twice"),
    ],
)
def test_a_slip_in_a_kits_file_is_named(project, text, words):
    project.init(game())
    (project.kit / "config.json").write_bytes(text)
    code, said = project.check("drift")
    assert (code, words in said) == (2, True), said


async def test_no_existing_file_is_overwritten(server, project, tmp_path):
    project.kit.mkdir(parents=True)
    (project.kit / "run_web.py").write_text("mine")
    (project.kit / "README.md").symlink_to(tmp_path / "absent")
    (src := tmp_path / "a.riv").write_bytes(game())
    arguments = {"targetDir": str(project.folder), "src": str(src)}
    first = await server.ok("rive_e2e_init", **arguments)
    assert first["skipped"] == ["rive-e2e/run_web.py", "rive-e2e/README.md"]
    assert (first["addressable"], first["threshold"], first["advice"]["grade"]) == (6, 0.8, "A")
    before = {path: path.read_bytes() for path in project.kit.rglob("*") if path.is_file()}
    src.write_bytes(game({"other": TRIGGER}))
    assert (await server.ok("rive_e2e_init", **arguments))["files"] == []
    assert {path: path.read_bytes() for path in project.kit.rglob("*") if path.is_file()} == before
    assert (project.kit / "run_web.py").read_text() == "mine"
    assert not (tmp_path / "absent").exists()
    await server.error("rive_e2e_init", **arguments, flowName="../x")


def test_a_users_names_go_only_into_json_and_the_workflow_is_valid(project):
    project.init(game({AWKWARD: TRIGGER}), "--app-id", AWKWARD, "--url", AWKWARD)
    files = [path for path in project.kit.rglob("*") if path.is_file()]
    assert {path.suffix for path in files if "touch x" in path.read_text("utf-8")} == {".json"}
    assert json.loads((project.kit / "config.json").read_bytes())["appId"] == AWKWARD
    subprocess.run([needs.program("actionlint"), project.kit / "ci/rive-e2e.yml"], check=True)


@pytest.mark.parametrize(
    ("name", "change", "runner", "words"),
    [
        ("contract.json", {"version": 2}, "drift", "contract.json is of version 2"),
        ("contract.json", {"version": "1"}, "drift", "$.version"),
        ("contract.json", {"elements": [{**WIN, "type": "Trigger"}]}, "web", "[0].type"),
        ("contract.json", {"elements": [{**WIN, "kind": "Input"}]}, "web", "[0].kind"),
        ("config.json", {"threshold": 80}, "web", "$.threshold"),
        ("config.json", {"treshold": 1}, "web", "treshold"),
        ("config.json", {"flow": "absent"}, "web", "absent.json"),
        ("config.json", {}, "web", "npm install"),
        ("config.json", {}, "mobile", "--udid"),
    ],
)
def test_a_bad_set_up_is_explained(project, name, change, runner, words):
    project.init(game())
    project.edit(name, lambda document: document.update(change))
    code, said = project.check(runner)
    assert code == 2
    assert words in said
