"""Files of version 1, as the product wrote them, still open. Never regenerate `stored/`: add to it.

In them `$ROOT` stands for their folder, and `$PID` and `$STARTED` for a process of the test's.
"""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from podium_actors.bridges.resident import free_ports
from podium_actors.frontends.cli import main
from tests.harness import APP, eventually
from tests.network.rig import SHOP
from tests.rive.files import NUMBER, TRIGGER, game

STORED = Path(__file__).with_name("stored")
SESSION = "161b1f513f"


def fill(path, **values):
    text = path.read_text("utf-8")
    for name, value in values.items():
        text = text.replace(f"${name}", json.dumps(value).strip('"'))
    path.write_text(text, "utf-8")


@pytest.fixture
def project(tmp_path):
    return place(tmp_path, "project")


def place(root, part):
    """Copies one part of `stored/` to where the server of the `serve` fixture will look."""
    shutil.copytree(STORED / part, root / part)
    for path in (root / part).rglob("*.json*"):
        fill(path, ROOT=root.as_posix())
    return root / part


async def test_a_config_and_flows_of_both_kinds_with_their_manifest(server, sandbox, project):
    phone, where = server.on(sandbox.android[0]), {"project": str(project)}
    assert (await server.ok("project", action="get", key="app.package", **where))["value"] == APP
    listed = (await server.ok("flow_store", action="list", **where))["flows"]
    assert [flow["description"] for flow in listed] == ["Taps a button", "Signs in"]
    await phone.ok("run_flow", name="login", **where)
    await phone.ok("run_flow", name="count", **where)
    assert (phone.device.app.logged_in, phone.device.app.count) == (True, 1)


async def test_a_waypoint(server, sandbox, project):
    phone = server.on(sandbox.android[0])
    await phone.ok("flow_store", action="goto", name="form", project=str(project))
    assert phone.device.app.screen == "form"


async def test_a_journal_compiles_as_it_did_and_matches_its_segment(server, project, tmp_path):
    place(tmp_path, "state/captures")
    again = tmp_path / "again"
    compiled = await server.ok(
        "capture_session",
        action="stop",
        sessionId=SESSION,
        outputPath=str(again / "count.yaml"),
        project=str(project),
    )
    assert [segment["name"] for segment in compiled["matchedSegments"]] == ["counting"]
    assert "id: count" in compiled["yaml"]
    # These two are for other programs to read, so what is written must still have their keys.
    for name in ("manifest.json", "timeline.json"):
        old, new = (
            json.loads((folder / f"session-{SESSION}" / name).read_bytes())
            for folder in (project / "recorded", again)
        )
        assert keys_of(old) <= keys_of(new)


def keys_of(value, path=""):
    if isinstance(value, dict):
        return {path}.union(*(keys_of(inner, f"{path}.{key}") for key, inner in value.items()))
    return {path}.union(*(keys_of(v, path) for v in value)) if isinstance(value, list) else {path}


async def test_stubs(android, project):
    [port] = free_ports(1)
    stubs = project / "recorded" / f"session-{SESSION}"
    android.device.install_shop(f"http://127.0.0.1:{port}")
    flow = f"appId: {SHOP}\n---\n- launchApp\n- tapOn: Sign in\n- assertVisible: Limes\n"
    run = await android.ok("run_flow", yaml=flow, stubsDir=str(stubs), stubServerPort=port)
    assert run["replay"]["served"] == 2


async def test_conditions(android, tmp_path):
    await android.ok("device_set", appearance="dark")
    shutil.rmtree(tmp_path / "state" / "conditions")
    place(tmp_path, "state/conditions")
    await android.ok("device_set", restore=True)
    assert (await android.ok("device_set", read=["appearance"]))["current"] == {
        "appearance": "light"
    }


async def test_a_relay_token(serve, tmp_path):
    place(tmp_path, "state/relay")
    started = await (await serve()).ok("app_link", action="start", app="shop", port=0)
    assert started["token"] == "example-token-of-a-test-0000"


async def test_the_receipt_of_a_video(android, tmp_path):
    place(tmp_path, "state/recordings")
    (video := tmp_path / "v.mp4").touch()
    stopped = await android.ok("record_stop")
    assert (Path(stopped["path"]), stopped["sizeBytes"]) == (video, 22557)


async def test_the_ledger(serve, tmp_path):
    waiting = [sys.executable, "-c", "input()"]
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(waiting, **pipes, start_new_session=True) as child:  # noqa: ASYNC220
        entry = place(tmp_path, "state/children") / "child.json"
        fill(entry, PID=child.pid, STARTED=psutil.Process(child.pid).create_time())
        await serve()
        await eventually(lambda: child.poll() is not None)


def test_a_trace(tmp_path, monkeypatch):
    place(tmp_path, "state/runs")
    monkeypatch.setenv("PODIUM_STATE_DIR", str(tmp_path / "state"))
    assert main(["trace", "-o", str(tmp_path / "trace.html")]) == 0
    assert "waitFor Welcome" in (tmp_path / "trace.html").read_text("utf-8")


def test_a_rive_kit(project, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PODIUM_STATE_DIR", str(tmp_path / "state"))
    drift = ["rive", "check", "drift", "--kit", str(project / "rive-e2e")]
    (project / "game.riv").write_bytes(game())
    assert main(drift) == 0
    (project / "game.riv").write_bytes(game({"win": TRIGGER, "level": NUMBER}))
    assert main(drift) == 1
    assert "Game/Main/muted" in capsys.readouterr().out
    assert main([*drift, "--update"]) == 0
    steps = json.loads((project / "rive-e2e" / "flows" / "smoke.json").read_bytes())["steps"]
    assert [step["action"] for step in steps] == ["fire", "add", "setText", "add", "setText"]
