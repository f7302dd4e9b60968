import asyncio
import io
import json
import logging
import subprocess
import sys
from pathlib import Path

import pytest
from idb.common.hid import key_press_with_modifiers_to_events
from idb.common.types import (
    AccessibilityInfoOptions,
    DomainSocketAddress,
    HIDButtonType,
    IdbConnectionException,
    IdbException,
)
from idb.grpc.client import Client
from PIL import Image

from podium_actors.sandbox import Sandbox
from tests.sandbox.mac import played_seconds, run, running

LOST = (IdbException, IdbConnectionException)


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1) as sandbox:
        yield sandbox


@pytest.fixture
def phone(sandbox):
    return sandbox.simulators[0]


@pytest.fixture
async def client(sandbox, phone):
    path = str(sandbox.root / "idb.sock")
    with running(sandbox, "idb_companion", "--udid", phone.id, "--grpc-domain-sock", path) as child:
        assert json.loads(child.stdout.readline()) == {"grpc_path": path}
        async with Client.build(DomainSocketAddress(path), logging.getLogger("idb")) as client:
            yield client


async def elements(client):
    return json.loads((await client.accessibility_info(None, AccessibilityInfoOptions())).json)


async def test_the_library_reads_taps_and_types(client, phone):
    email = next(each for each in await elements(client) if each["AXUniqueId"] == "email")
    await client.tap(email["frame"]["x"] + 5, email["frame"]["y"] + 5)
    text = 'It\'s $5 (a&b); "x" 50%_{~}|\\'
    await client.text(text)
    assert phone.app.fields["email"] == text
    assert {"shift", "space", "q"} <= {each["AXLabel"] for each in await elements(client)}
    phone.clipboard = "東京"
    for key in (4, 25):
        await client.send_events(key_press_with_modifiers_to_events(key, modifiers=["command"]))
    assert phone.app.fields["email"] == "東京"
    await client.button(HIDButtonType.HOME)
    assert phone.foreground == "com.apple.springboard"


async def test_holds_swipes_and_rows_out_of_view(client, phone):
    phone.show("list")
    assert max(each["frame"]["y"] for each in await elements(client)) > 874
    await client.tap(100, 150, duration=0.4)
    await client.swipe((200, 700), (200, 400))
    assert (phone.journal.toasts, phone.app.scrolled) == (["Held Item 1"], 300)


@pytest.mark.parametrize(("turns", "sent"), [(1, (342, 750)), (3, (60, 124))])
async def test_landscape_is_touched_and_pictured_as_portrait(client, phone, turns, sent):
    button = {
        "type": "Button",
        "AXLabel": "Go",
        "frame": {"x": 700, "y": 40, "width": 100, "height": 40},
    }
    app = {"type": "Application", "frame": {"x": 0, "y": 0, "width": 874, "height": 402}}
    phone.show_tree(json.dumps([app, button]), rotation=turns)
    await client.tap(*sent)
    assert phone.journal.touch_counts == {"Go": 1}
    assert (await elements(client))[0]["frame"]["width"] == 874
    assert (await client.describe()).screen_dimensions.width_points == 402
    picture = Image.open(io.BytesIO(await client.screenshot()))
    assert picture.size == (1206, 2622)
    assert picture.getpixel((sent[0] * 3, sent[1] * 3 + 120)) != picture.getpixel((600, 1300))


async def test_a_dropped_reply_and_a_killed_companion(client, phone, sandbox):
    phone.faults.drop_reply_after_touch = True
    with pytest.raises(LOST):
        await client.tap(5, 100)
    assert len(phone.journal.touches) == 1
    assert await elements(client)
    phone.kill_companion()
    with pytest.raises((*LOST, OSError)):
        await elements(client)
    assert (phone.companions, sandbox.runs("idb_companion")[0].status) == (0, 137)


async def test_it_records(client, tmp_path):
    stop = asyncio.Event()
    asyncio.get_running_loop().call_later(0.6, stop.set)
    await client.record_video(stop, str(tmp_path / "video.mp4"))
    assert 0.2 < played_seconds(tmp_path / "video.mp4") < 2


def test_the_command_line_taps_over_tcp(sandbox, phone):
    phone.show("home")
    with running(sandbox, "idb_companion", "--udid", phone.id, "--grpc-port", 0) as child:
        address = f"127.0.0.1:{json.loads(child.stdout.readline())['grpc_port']}"
        idb = [Path(sys.executable).with_name("idb"), "--companion", address, "ui"]
        subprocess.run([*idb, "tap", *map(str, phone.bounds("count").centre)], check=True)
        tree = subprocess.check_output([*idb, "describe-all", "--nested"])
    assert phone.app.count == 1
    assert "Taps: 1" in {each["AXLabel"] for each in json.loads(tree)[0]["children"]}


def test_an_unknown_target_is_refused(sandbox):
    result = run(sandbox, "idb_companion", "--udid", "nothing", "--grpc-port", 0)
    assert (result.returncode, result.stdout) == (1, "")


def test_without_fb_idb_there_is_no_companion():
    script = """
import sys
sys.modules["idb"] = sys.modules["grpclib"] = None
from podium_actors.sandbox import Sandbox
with Sandbox(simulators=1) as sandbox:
    print(*sorted(path.stem for path in sandbox.bin.iterdir()))
"""
    names = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    others = (
        "codesign idevicescreenshot idevicesyslog iproxy open plutil ps security xcodebuild xcrun"
    )
    assert names == others.split()
