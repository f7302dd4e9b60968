"""The main job: one MCP client drives 32 phones at once, on the tuned path."""

import asyncio
import itertools
import re
import sys
from collections import Counter
from pathlib import Path

from lxml import etree
from mcp import Client, StdioServerParameters

from podium_actors.frontends.demo import LOG_IN
from podium_actors.sandbox import Delays, Sandbox
from tests import needs
from tests.harness import environment
from tests.sandbox.real_adb import RealAdb

PHONES = 32


def connect(env):
    return Client(
        StdioServerParameters(command=str(Path(sys.executable).with_name("podium-actors")), env=env)
    )


async def call(client, tool, **arguments):
    result = (await client.call_tool(tool, arguments)).structured_content
    assert result["status"] == "ok", result
    return result


async def test_32_phones_log_in_at_once_with_no_process_started(tmp_path):
    with Sandbox(android=PHONES, delays=Delays.modelled()) as sandbox:
        async with connect(environment(sandbox.env, tmp_path)) as client:
            results = await asyncio.gather(
                *(call(client, "run_steps", udid=p.id, steps=LOG_IN) for p in sandbox.android)
            )
            assert (await call(client, "server_status"))["processes"]["started"] == 0
        assert {result["backend"] for result in results} == {"uiautomator2"}
        journals = [phone.journal.touches for phone in sandbox.android]
        assert all(phone.app.logged_in for phone in sandbox.android)
        assert all(
            [t.id for t in touches] == ["email", "password", "sign_in"] for touches in journals
        )
        # Every phone had its first touch before any had its last, so they ran side by side.
        assert max(touches[0].at for touches in journals) < min(
            touches[-1].at for touches in journals
        )


def tappable_labels(xml):
    """Labels that occur once, with their boxes, read without the product's parser."""
    nodes = list(etree.fromstring(xml).iter("node"))
    labels = [{node.get("text"), node.get("content-desc"), node.get("hint")} for node in nodes]
    uses = Counter(" ".join(label.lower().split()) for own in labels for label in own if label)
    for node in nodes:
        label = node.get("text") or node.get("content-desc")
        left, top, right, bottom = map(int, re.findall(r"-?\d+", node.get("bounds")))
        usable = node.get("enabled") == "true" and left < right and top < bottom
        if usable and label.strip() and uses[" ".join(label.lower().split())] == 1:
            yield label, (left, top, right, bottom)


async def test_32_phones_showing_real_screens_behind_the_real_adb_server(tmp_path):
    dumps = [path.read_bytes() for path in sorted(needs.shared("samples/uiautomator").iterdir())]
    outcomes = Counter()

    async def tap_every_label(client, phone, serial, xml):
        for label, (left, top, right, bottom) in tappable_labels(xml):
            phone.journal.clear()
            arguments = {"udid": serial, "text": label, "timeoutMs": 4000}
            result = (await client.call_tool("tap_on", arguments)).structured_content
            if result["status"] == "ok":
                (touch,) = phone.journal.touches
                assert (touch.route, result["tappedAt"]) == ("u2", {"x": touch.x, "y": touch.y})
                assert left <= touch.x < right, label
                assert top <= touch.y < bottom, label
            else:
                assert re.search("covered|disabled", result["error"]["message"]), result
                assert phone.journal.touches == []
            outcomes[result["status"]] += 1

    with Sandbox(android=PHONES) as sandbox, RealAdb() as adb:
        shown = list(zip(sandbox.android, itertools.cycle(dumps)))
        serials = [adb.connect(phone.listen()) for phone in sandbox.android]
        for phone, xml in shown:
            phone.show_dump(xml)
        async with connect(environment({**adb.env, "HOME": str(tmp_path)}, tmp_path)) as client:
            listed = (await call(client, "device_list"))["android"]["devices"]
            assert sorted(device["udid"] for device in listed) == sorted(serials)
            await asyncio.gather(*(call(client, "inspect_screen", udid=s) for s in serials))
            await asyncio.gather(
                *(
                    tap_every_label(client, p, s, xml)
                    for (p, xml), s in zip(shown, serials, strict=True)
                )
            )
    assert outcomes["ok"] > 350
    assert outcomes.total() - outcomes["ok"] < 15, outcomes
