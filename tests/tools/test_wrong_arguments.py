"""Every tool, with arguments generated from its schema: wrongly typed, odd, and out of range."""

import asyncio
import json
import random

import pytest

from podium_actors.sandbox import Sandbox
from podium_actors.settings import Settings
from podium_actors.tools.catalogue import listing
from tests.harness import APP

SCHEMAS = {entry["name"]: entry["inputSchema"] for entry in listing(Settings.load({}))}
TEXTS = [
    "", " ", "\0", "a\nb", "\ud800", "東京👍🏽", "-x", "'\"`$(", "(", "{{ a }}", "${", "%s",
    "a" * 300,
    "a" * 70_000, "a.png", "a.yaml", "a.mp4", "a/b", ".", "9" * 40, "²", "x://", "id:", "a-1", APP,
]  # fmt: skip
NUMBERS = [0, -1, 1, 0.5, 2**31, 10**30, -(10**400), 1e308]
ANYTHING = [None, True, 1, "a", [], {}, [None], [[]], [{}], {"a": None}, {"": {"": []}}, {"a": "b"}]
# These say where to connect, or how long to wait, and stay with what the test has set up.
HELD = {"port", "metroPort", "wsUrl", "webSocketDebuggerUrl", "background"}
WAITS = ("timeoutMs", "durationMs", "waitMs", "settleMs")


def plausible(schema):
    if "enum" in schema:
        return schema["enum"][0]
    kind = schema["type"] if isinstance(schema["type"], str) else schema["type"][0]
    if kind == "array":
        return [plausible(schema["items"])]
    if kind == "object":
        return {name: plausible(schema["properties"][name]) for name in schema.get("required", ())}
    return {"string": "Count", "boolean": True}.get(kind, schema.get("minimum", 1))


def odd(schema, chance):
    kinds = schema["type"] if isinstance(schema["type"], list) else [schema["type"]]
    kind = chance.choice(kinds)
    if chance.random() < 0.15:
        return chance.choice(ANYTHING)
    if "enum" in schema:
        return chance.choice(schema["enum"])
    if kind == "array":
        return [odd(schema["items"], chance) for _ in range(chance.randint(1, 2))]
    if kind == "object":
        fields = schema.get("properties") or {chance.choice(TEXTS): {"type": ["string", "number"]}}
        names = chance.sample(sorted(fields), min(len(fields), chance.randint(1, 2)))
        return plausible({**schema, "type": "object"}) | {
            name: odd(fields[name], chance) for name in names
        }
    return chance.choice({"string": TEXTS, "boolean": [True, False]}.get(kind, NUMBERS))


def calls(tool, ids, closed_port, count):
    schema, chance = SCHEMAS[tool], random.Random(tool)
    fields = schema["properties"]
    free = sorted(set(fields) - HELD)
    for _ in range(count if free else 1):
        udid = chance.choice(ids)
        known = {
            "udid": udid,
            "udids": [udid],
            "bundleId": APP,
            "port": closed_port,
            "metroPort": closed_port,
        }
        call = plausible(schema) | {name: value for name, value in known.items() if name in fields}
        call |= {name: max(1, fields[name].get("minimum", 1)) for name in WAITS if name in fields}
        call |= {
            name: odd(fields[name], chance)
            for name in fields
            if "enum" in fields[name] and chance.random() < 0.7
        }
        for name in chance.sample(free, min(len(free), chance.randint(1, 3))):
            call[name] = (
                odd(fields[name], chance) if chance.random() < 0.6 else plausible(fields[name])
            )
        yield call


@pytest.fixture
def sandbox():
    with Sandbox(android=0, simulators=1) as running:
        running.add_android(emulator=True)
        yield running


@pytest.mark.parametrize("tool", SCHEMAS)
async def test_no_argument_gives_an_internal_error(
    tool, serve, sandbox, tmp_path, monkeypatch, unused_tcp_port, request
):
    monkeypatch.chdir(tmp_path)
    port = str(unused_tcp_port)
    server = await serve(
        PODIUM_TIMEOUT_MS="1000", PODIUM_ALTTESTER_PORT=port, PODIUM_BROWSER="none"
    )
    ids = [sandbox.android[0].id] * 4 + [sandbox.simulators[0].id]

    async def internal(call):
        try:
            payload, _ = await asyncio.wait_for(server.call(tool, **call), 1.5)
        except TimeoutError:  # it was valid, and asked for a long wait
            return None
        return "INTERNAL" in json.dumps(payload) and ascii(call)[:400]

    generated = calls(tool, ids, unused_tcp_port, request.config.getoption("--wrong-calls"))
    found = []
    while group := [call for _, call in zip(range(20), generated, strict=False)]:
        found += filter(None, await asyncio.gather(*map(internal, group)))
    assert found == []
