"""The messages of protocol 1. A change to one of them needs a new `wire.PROTOCOL`."""

import json

import msgspec
import nats
import pytest

from podium_actors.automation.runs.jobs import Job
from podium_actors.tools.lab import wire
from podium_actors.tools.lab.arrivals import Parcel
from podium_actors.tools.lab.luggage import Item, Luggage
from podium_actors.version import __version__
from tests.automation.runs.conftest import hits
from tests.harness import eventually

FIELDS = {
    wire.Card: "protocol version instance clock state_dir",
    wire.Frame: "kind id at body stored",
    Luggage: "here items folders project variables",
    Item: "path data digest bundle",
    Parcel: "path data stored",
    Job: "number flows conditions udid tried",
}


def test_the_messages_have_the_fields_of_their_protocol():
    found = {kind: " ".join(f.encode_name for f in msgspec.structs.fields(kind)) for kind in FIELDS}
    assert (wire.PROTOCOL, found) == (1, FIELDS)


@pytest.fixture
async def client(lab):
    connection = await nats.connect(lab.url)
    yield connection
    await connection.close()


async def test_a_worker_answers_a_call_as_protocol_1_spells_it(lab, client):
    _, phone = lab.phone("lab1")
    card = json.loads((await client.request("podium.hello.lab1", timeout=30)).data)
    assert (card["protocol"], card["version"]) == (1, __version__)
    body = {"op": "call", "tool": "tap_on", "arguments": {"udid": phone.id, "text": "Count"}}
    body |= {"until": card["clock"] + 60, "timeoutMs": 60_000, "noEval": False, "urlSchemes": None}
    desk, heard = f"podium.desk.lab1.{card['instance']}", []

    async def hear(message):
        heard.append(json.loads(message.data))

    async def say(**frame):
        await client.publish(desk, json.dumps(frame).encode(), "podium.caller.test")

    async def answered():
        await say(kind="pulse", body={"one": card["clock"]})
        return [frame for frame in heard if frame["kind"] == "answer"]

    await client.subscribe("podium.caller.test", cb=hear)
    for _ in range(2):  # the second is known as a repeat
        await say(kind="ask", id="one", at=card["clock"] + 60, body=body)
    answer = (await eventually(answered, 60))[0]
    assert (answer["id"], set(answer["body"])) == ("one", {"payload", "isError", "text", "picture"})
    assert hits(phone) == ["count"]


@pytest.mark.parametrize(
    ("card", "complaint"),
    [
        ({"protocol": 2, "version": __version__, "instance": "a"}, "(protocol 2)"),
        ({"protocol": 2, "version": "9.0", "instance": {"of": "another shape"}}, "actors 9.0"),
        ({"protocol": 1, "version": "0.0.0", "instance": "a"}, "actors 0.0.0"),
        ("hello", "does not speak"),
    ],
)
async def test_no_call_is_sent_to_another_protocol_or_version(agent, client, card, complaint):
    async def greet(message):
        await message.respond(json.dumps(card).encode())

    await client.subscribe("podium.hello.other", cb=greet)
    desk = await client.subscribe("podium.desk.other.>")
    await client.flush()
    error = await agent.error("tap_on", udid="other/phone", text="Count")
    await client.flush()
    assert (error["code"], complaint in error["message"]) == ("UNSUPPORTED", True)
    assert desk.pending_msgs == 0
