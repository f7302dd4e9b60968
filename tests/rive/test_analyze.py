import json
import os

import pytest

import podium_actors
from podium_actors.automation.rive.files import MAX_FILE_BYTES
from podium_actors.frontends.cli import main
from tests.harness import environment, in_process
from tests.limits.table import limit
from tests.rive.files import NUMBER, game, varuint


@pytest.fixture
def src(tmp_path):
    path = tmp_path / "my game.riv"
    path.write_bytes(game())
    return path


async def test_a_file_is_analysed_with_no_device_or_program(server, sandbox, src):
    result = await server.ok("rive_analyze", src=str(src))
    assert result["counts"] == {
        "artboards": 1, "animations": 2, "stateMachines": 1, "inputs": 3, "events": 1,
        "textRuns": 1, "viewModels": 1, "properties": 3,
    }  # fmt: skip
    assert {
        "type": "trigger", "name": "win", "path": "Game/Main/win", "artboard": "Game",
        "stateMachine": "Main", "drivable": True, "sources": ["static"],
    } in result["elements"]  # fmt: skip
    assert result["advice"] == {"score": 100, "grade": "A", "total": 0, "findings": []}
    assert sandbox.adb_requests == []


async def test_a_large_inventory_comes_in_small_pages(server, src):
    src.write_bytes(game({f"Number {i}": NUMBER for i in range(300)}))
    pages = [await server.ok("rive_analyze", src=str(src))]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await server.ok("rive_analyze", cursor=cursor))
    assert max(len(json.dumps(page, separators=(",", ":"))) for page in pages) < 10_000
    assert pages[0]["elements"]
    assert pages[0]["advice"]["findings"]
    assert sum(len(page["elements"]) for page in pages) == sum(pages[0]["counts"].values())
    assert sum(len(page["advice"]["findings"]) for page in pages) == 300


async def test_what_is_not_a_rive_file_is_refused_at_once(server, tmp_path):
    (tmp_path / "a.riv").write_text('{"fr": 30, "layers": []}')
    refused = {"a.riv": "a.riv: This is a Lottie", "absent.riv": "Cannot read", "": "not a file"}
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "pipe.riv")
        refused["pipe.riv"] = "not a file"
    for name, words in refused.items():
        assert words in (await server.error("rive_analyze", src=str(tmp_path / name)))["message"]
    assert "not a URL" in (await server.error("rive_analyze", src="http://127.0.0.1/a"))["message"]
    assert "Neither" in (await server.error("rive_analyze"))["message"]


@limit("Inside the app", "Rive file", MAX_FILE_BYTES, "bytes", usual=20 * 2**20)
async def test_a_file_of_the_largest_size_is_read(server, src):
    head = game() + varuint(106) + varuint(212)  # embedded bytes, which are a hole on disk
    src.write_bytes(head + varuint(MAX_FILE_BYTES - len(head) - 5))
    os.truncate(src, MAX_FILE_BYTES)
    assert (await server.ok("rive_analyze", src=str(src)))["addressable"] == 6
    os.truncate(src, MAX_FILE_BYTES + 1)
    assert "larger than" in (await server.error("rive_analyze", src=str(src)))["message"]


async def test_without_eval_only_files_are_read(sandbox, src, tmp_path):
    env = environment(sandbox.env, tmp_path / "state", PODIUM_DISABLE_WEBVIEW_EVAL="1")
    async with in_process(env) as server:
        await server.ok("rive_analyze", src=str(src))
        for tool, arguments in {
            "rive_inspect": {},
            "rive_analyze": {},
            "rive_events": {},
            "rive_fire": {"name": "a"},
            "rive_set": {"name": "a", "value": 1},
            "rive_set_text": {"name": "a", "value": "b"},
            "rive_run": {"steps": [{"action": "fire", "name": "a"}]},
            "rive_e2e_init": {"targetDir": str(tmp_path)},
        }.items():
            error = await server.error(tool, udid=sandbox.android[0].id, **arguments)
            assert "PODIUM_DISABLE_WEBVIEW_EVAL" in error["message"]
    assert sandbox.adb_requests == []


def test_the_advisor_is_a_public_function(src):
    assert podium_actors.advise_rive(podium_actors.analyze_rive(src)).grade == "A"
    inventory = podium_actors.analyze_rive(game(run=""))
    assert podium_actors.advise_rive(inventory).findings[0].rule == "unnamed-text-run"
    assert "unnamed-text-run" in podium_actors.render_rive_report(inventory, "game")


def test_the_report_command_replaces_nothing_unasked(src, monkeypatch, capsys):
    monkeypatch.chdir(src.parent)
    page = src.with_suffix(".html")
    page.write_text("mine")
    assert main(["rive", "report", str(src)]) == 2
    assert "--force" in capsys.readouterr().err
    assert page.read_text() == "mine"
    assert main(["rive", "report", str(src), "--force", "-o", str(src)]) == 2
    assert src.read_bytes() == game()
    assert main(["rive", "report", str(src), "--force"]) == 0
    assert "Grade A, 100 of 100" in page.read_text("utf-8")


async def test_a_kit_stays_within_the_path_root(sandbox, src, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    (src.parent / "rive-e2e").symlink_to(outside)
    env = environment(sandbox.env, src.parent / "state", PODIUM_PATH_ROOT=str(src.parent))
    async with in_process(env) as server:
        error = await server.error("rive_e2e_init", src=str(src), targetDir=str(src.parent))
    assert "outside the allowed folder" in error["message"]
    assert list(outside.iterdir()) == []
