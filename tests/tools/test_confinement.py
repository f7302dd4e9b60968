"""The opt-in root for paths and the allow-list for URLs."""

import re

import pytest
from pydantic import BaseModel

from podium_actors.automation.basic_steps import ScreenshotStep
from podium_actors.automation.batch import perform
from podium_actors.automation.confinement import marks_of
from podium_actors.errors import PodiumError
from podium_actors.tools.catalogue import TOOLS
from tests.automation.test_borrowing import turn
from tests.harness import APP


@pytest.fixture
async def confined(serve, sandbox, tmp_path):
    (root := tmp_path / "root").mkdir()
    (root / "way-out").symlink_to(tmp_path)
    (tmp_path / "a.png").write_bytes(b"theirs")
    server = await serve(PODIUM_PATH_ROOT=str(root), PODIUM_URL_SCHEMES="Shop, myapp://")
    return server.on(sandbox.android[0])


@pytest.mark.parametrize(
    "way", ["{}/a.png", "{}/root/../a.png", "{}/root/way-out/a.png", "{}/root2/a.png"]
)
async def test_no_tool_or_step_leaves_the_root(confined, sandbox, tmp_path, way):
    path = way.format(tmp_path)
    calls = {
        "screenshot": {"saveTo": path},
        "screen_audit": {"baseline": path},
        "app_install": {"path": path},
        "record_start": {"saveTo": path.replace(".png", ".mp4")},
        "device_event": {"event": "media", "paths": [str(tmp_path / "root" / "b.png"), path]},
        "device_manage": {"action": "addCert", "path": path},
        "run_steps": {
            "steps": [{"action": "key", "key": "home"}, {"action": "screenshot", "saveTo": path}]
        },
    }
    for tool, arguments in calls.items():
        assert "PODIUM_PATH_ROOT" in (await confined.error(tool, **arguments))["remediation"], tool
    assert sandbox.adb_requests == []
    step = ScreenshotStep(action="screenshot", saveTo=path)  # as from a flow's file
    async with turn(confined) as (operator, _):
        with pytest.raises(PodiumError, match="outside"):
            await perform(operator, step, confined.server.services)
    assert (tmp_path / "a.png").read_bytes() == b"theirs"


async def test_paths_inside_work_but_a_video_is_not_overwritten(confined, tmp_path):
    await confined.ok("screenshot", saveTo=str(inside := tmp_path / "root" / "new" / "a.png"))
    assert inside.is_file()
    ours = (await confined.ok("screenshot"))["path"]
    await confined.ok("device_event", event="media", paths=[ours])
    (video := tmp_path / "root" / "a.mp4").write_bytes(b"theirs")
    assert "exists" in (await confined.error("record_start", saveTo=str(video)))["message"]


@pytest.mark.parametrize(
    "url",
    [
        "file:///a",
        "intent://a",
        "https://u:p@localhost/",
        "http://[x",
        "http://localhost/" + "a" * 2048,
    ],
    ids=lambda url: url[:20],
)
async def test_other_urls_are_refused(confined, url):
    steps = [{"action": "openUrl", "url": url}]
    calls = {"open_url": {"url": url}, "run_steps": {"steps": steps}}
    for tool, arguments in (
        calls | {"app_launch": {"bundleId": url[:255]}} if len(url) < 99 else calls
    ).items():
        error = await confined.error(tool, **arguments)
        assert "PODIUM_URL_SCHEMES" in error["remediation"], tool
    assert not confined.device.journal.intents


@pytest.mark.parametrize(
    ("command", "setting"),
    [
        ("openLink: ${'de' + 'mo'}://home", "PODIUM_URL_SCHEMES"),
        ("addMedia: [OUTSIDE.png]", "PODIUM_PATH_ROOT"),
        ("takeScreenshot: OUTSIDE", "PODIUM_PATH_ROOT"),
    ],
)
async def test_a_maestro_flow_is_confined_too(confined, tmp_path, command, setting):
    flow = f"appId: {APP}\n---\n- {command.replace('OUTSIDE', str(tmp_path / 'a'))}\n"
    payload, _ = await confined.call("run_flow", yaml=flow)
    assert setting in str(payload)
    assert not confined.device.journal.intents
    assert not confined.device.device.conditions.scanned
    assert (tmp_path / "a.png").read_bytes() == b"theirs"


async def test_a_listed_scheme_is_opened(confined):
    await confined.ok("open_url", url="shop://home")
    assert confined.device.journal.intents[-1].app == APP


def fields_within(model, seen):
    for name, field in model.model_fields.items():
        yield f"{model.__name__}.{name}", field
        pending = [field.annotation]
        while pending:
            pending += getattr(kind := pending.pop(), "__args__", ())
            if isinstance(kind, type) and issubclass(kind, BaseModel) and kind not in seen:
                seen.add(kind)
                yield from fields_within(kind, seen)


def test_every_argument_that_is_named_like_a_path_or_a_url_has_its_type():
    seen = set()
    fields = dict(pair for tool in TOOLS.values() for pair in fields_within(tool.arguments, seen))
    named = re.compile(r".*[._](path|paths|file|files|dir|save_to|baseline|url)")
    unmarked = {name for name, f in fields.items() if named.fullmatch(name) and not marks_of(f)}
    # No device opens a debugger's socket, or an address that is only written into a test kit.
    unopened = (".ws_url", ".web_socket_debugger_url", "Init.url")
    unopened += ("Capture.filter_path", "Capture.track_event_paths")  # parts of URLs, to match
    assert {name for name in unmarked if not name.endswith(unopened)} == set()
