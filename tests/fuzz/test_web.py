"""What pages, debuggers, games and linked apps send, and the files of Rive."""

import asyncio
import json
import plistlib
from contextlib import suppress

import msgspec
import pytest

from podium_actors.automation.inside import app_tasks
from podium_actors.automation.inside.games import object_json
from podium_actors.automation.rive.coverage import Coverage
from podium_actors.automation.rive.kit import Kit
from podium_actors.automation.rive.listings import analysis
from podium_actors.bridges import alttester, metro, webkit_http
from podium_actors.bridges.cdp import decode_message, result_of
from podium_actors.bridges.page_listing import decode_listing
from podium_actors.bridges.webkit_simulator import _Daemon, _List
from podium_actors.devices.android import webviews as android
from podium_actors.formats import engine
from podium_actors.formats.console import console_line
from podium_actors.formats.redaction import redact
from podium_actors.formats.relay_frames import Hello, Outcome, frame_of
from podium_actors.formats.rive import kit
from podium_actors.formats.rive.reader import read_rive
from podium_actors.formats.rive.report import render_rive_report
from podium_actors.formats.traffic.cdp_network import Traffic
from podium_actors.formats.traffic.exchange import network_entry
from podium_actors.formats.traffic.har import har_entry
from podium_actors.web import engine as page_engine
from tests.rive.files import artboard, game, riv, thing

# ruff: noqa: SLF001 - a parser is called as its own module calls it


def wire(*messages):
    return b"\n".join(json.dumps(message).encode() for message in messages)


def test_a_debuggers_answer(fuzz):
    def parse(data):
        if "id" in (message := decode_message(data)):
            msgspec.json.encode(result_of("The page", "Runtime.evaluate", message))

    fuzz(
        parse,
        wire({"id": 1, "result": {"result": {"type": "string", "value": "é"}}}),
        wire({"id": 2, "result": {}, "error": None}),
    )


def test_console_events(fuzz):
    def parse(data):
        message = decode_message(data)
        if isinstance(params := message.get("params"), dict) and (
            line := console_line(message.get("method"), params, 0)
        ):
            msgspec.json.encode([line.level, round(line.ts), line.text.casefold()])

    preview = {"overflow": True, "properties": [{"name": "a", "type": "string", "value": "b"}]}
    arguments = [{"type": "string", "value": "%s %d"}, {"type": "object", "preview": preview}]
    called = {"type": "log", "timestamp": 1.7e12, "args": [*arguments, {"value": 7}]}
    thrown = {"timestamp": 1, "exceptionDetails": {"text": "a", "exception": {"description": "E"}}}
    fuzz(
        parse,
        wire({"method": "Runtime.consoleAPICalled", "params": called}),
        wire({"method": "Runtime.exceptionThrown", "params": thrown}),
    )


def test_network_events(fuzz):
    def parse(data):
        traffic = Traffic()
        for message in map(decode_message, data.splitlines()):
            if isinstance(method := message.get("method"), str):
                traffic.feed(method, message.get("params") or {}, 1.7e12)
        exchanges = [redact(each) for each in traffic.since().items]
        msgspec.json.encode([*map(har_entry, exchanges), *map(network_entry, exchanges)])

    request = {"url": "http://a:8/?b=c", "method": "POST", "headers": {"A": "b"}, "postData": "x"}
    response = {"status": 302, "headers": {"Set-Cookie": "a=1\nb=2"}, "protocol": "h2"}
    events = [
        ("requestWillBeSent", {"request": request, "wallTime": 1.7e9, "type": "XHR"}),
        ("requestWillBeSent", {"request": request, "redirectResponse": response}),
        ("responseReceived", {"response": response}),
        ("loadingFinished", {"encodedDataLength": 10}),
        ("loadingFailed", {"errorText": "no", "canceled": True}),
    ]
    fuzz(
        parse,
        wire(*(
            {"method": f"Network.{name}", "params": {"requestId": "1", "timestamp": n, **params}}
            for n, (name, params) in enumerate(events)
        )),
    )  # fmt: skip


def test_androids_list_of_pages(fuzz):
    def parse(data):
        for target in decode_listing("socket", data, android._Target):
            msgspec.json.encode(android._view_of(target).frame)

    view = {"attached": True, "screenX": 0, "screenY": 300, "width": 1080, "height": 1900}
    fuzz(parse, wire([{"id": "A1", "type": "page", "url": "a:b", "description": json.dumps(view)}]))
    fuzz(
        lambda text: android._view_of(android._Target("a", description=text)).frame,
        json.dumps(view),
    )


def test_webkits_lists_of_pages(fuzz, monkeypatch):
    def parse(data):
        answers = data.split(b"\n")

        async def fetched(*_):
            return answers.pop(0) if answers else b""

        monkeypatch.setattr(webkit_http, "fetch_listing", fetched)
        url = "http://127.0.0.1:1"  # never dialled
        runner.run(
            webkit_http.proxied_pages(url, "a") if data[:1] == b"[" else webkit_http.gtk_pages(url)
        )

    page = {"url": "a:b", "appId": "PID:7", "webSocketDebuggerUrl": "ws://a/devtools/page/1"}
    with asyncio.Runner() as runner:
        fuzz(
            parse,
            wire([{"deviceId": "a", "url": "localhost:9222"}], [page]),
            b'<div class="targetname">T</div><div class="targeturl">a:b</div></td>'
            b"<td>'/socket/1/1/WebPage'",
        )


def test_a_simulators_inspector(fuzz):
    async def listed(text):
        try:
            frames = [plistlib.dumps(each, fmt=plistlib.FMT_BINARY) for each in json.loads(text)]
        except (ValueError, TypeError, OverflowError):
            return  # no property list can say that
        daemon, reader = _Daemon(None, "udid"), asyncio.StreamReader()
        reading = asyncio.ensure_future(daemon._read(reader))

        async def comes(holds, _):
            if frames:
                reader.feed_data(len(frames[0]).to_bytes(4) + frames.pop(0))
            await asyncio.sleep(0)
            await asyncio.sleep(0)
            if reading.done():
                reading.result()
            return holds()

        daemon._comes, daemon._give_up = comes, lambda error: error
        try:
            await daemon._list(_List(print))
        finally:
            reading.cancel()
            with suppress(asyncio.CancelledError):
                await reading

    app = {"WIRIsApplicationActiveKey": 2, "WIRHostApplicationIdentifierKey": "PID:7"}
    page = {"WIRTypeKey": "WIRTypeWebPage", "WIRPageIdentifierKey": 1, "WIRURLKey": "a:b"}
    messages = {
        "reportConnectedApplicationList": {"WIRApplicationDictionaryKey": {"PID:7": app}},
        "applicationSentListing": {
            "WIRApplicationIdentifierKey": "PID:7",
            "WIRListingKey": {"1": page},
        },
    }
    seed = [{"__selector": f"_rpc_{name}:", "__argument": of} for name, of in messages.items()]
    with asyncio.Runner() as runner:
        fuzz(lambda text: runner.run(listed(text)), json.dumps(seed))


def test_metros_list_of_apps(fuzz):
    def parse(data):
        for target in metro.read_targets(data) or ():
            msgspec.json.encode([target.listed(), target.instance, target.rank, target.name])
            target.endpoint("http://localhost:1")

    app = {"id": "a-1", "title": "Shop", "reactNative": {"logicalDeviceId": "a"}}
    fuzz(parse, wire([{**app, "webSocketDebuggerUrl": "ws://[::1]:8/inspector/debug?page=1"}]))
    fuzz(metro.Endpoint.parse, "ws://[::1]:8/inspector/debug?device=a&page=1")


OBJECTS = [{"id": -4, "name": "Play", "x": 10, "y": 20.5, "enabled": True, "type": ""}]


def test_a_games_answers(fuzz):
    def shown(found):
        json.dumps([object_json(each) for each in found], allow_nan=False)

    def placed(data):
        size, objects = (data.split(b"\n") * 2)[:2]
        size, objects = (
            alttester.data_of(
                "find", alttester.read_frame(wire({"data": part.decode(errors="replace")}))
            )
            for part in (size, objects)
        )
        shown(engine.in_tap_space(objects, engine.parse_size(size), 1080, 2400))

    fuzz(placed, wire({"x": 540, "y": 1200}, OBJECTS))
    fuzz(
        lambda data: alttester.data_of("tap", alttester.read_frame(data)),
        wire({"messageId": "1", "isNotification": False, "data": '"Ok"', "error": None}),
    )
    fuzz(
        lambda text: shown(engine.parse_objects(page_engine.data_of("find", text))),
        json.dumps({"data": OBJECTS, "error": None}),
    )


def test_a_linked_apps_frames(fuzz):
    def parse(data):
        frame = frame_of(decode_message(data))
        if isinstance(frame, Hello):
            msgspec.json.encode([frame.read_only, *([t.schema, t.parameters] for t in frame.tasks)])
        elif isinstance(frame, Outcome):
            app_tasks.log_limit_warning({"limit": 1}, app_tasks._result("read_logs", frame), None)

    tasks = [
        {"type": "a", "payloadSchema": {"properties": {"b": {}}}},
        {"type": "c", "payloadSchema": "{}"},
    ]
    result = {"executed": True, "reason": "none", "logs": [{"ts": 1}]}
    fuzz(
        parse,
        wire({"v": 1, "type": "hello", "client": {"actionsEnabled": True}, "tasks": tasks}),
        wire({"v": 1, "type": "result", "requestId": "a", "ok": True, "result": result,
              "error": {"code": "NO_FRAME", "message": "a"}}),
    )  # fmt: skip


def test_a_rive_file(fuzz):
    def parse(data):
        inventory = read_rive(data)
        msgspec.json.encode(analysis(inventory))
        render_rive_report(inventory, "a").encode()
        kit.encode(kit.Contract.of(inventory))
        list(inventory.nested_in("A"))

    fuzz(parse, game(), riv(artboard("A"), thing(135, {4: "run"}), thing(92, {4: "n", 197: 0})))


@pytest.mark.parametrize("part", ["config", "contract", "suite"])
def test_a_rive_kits_files(fuzz, tmp_path, part):
    inventory = read_rive(game())
    contract = kit.Contract.of(inventory)
    parts = {
        "config": kit.Config(1, src="a.riv", instance=0, ignore=("Game/title",)),
        "contract": contract,
        "suite": kit.Suite.smoke(contract.surface),
    }

    def parse(text):
        loaded = Kit(tmp_path, **{**parts, part: kit.decode(text, type(parts[part]), part)})
        kit.encode(loaded.suite.following(loaded.contract.drift_to(contract)))
        coverage = Coverage(loaded, 1)
        json.dumps([coverage.report(), len(list(coverage.scenes(inventory))), str(loaded.src)])

    fuzz(parse, kit.encode(parts[part]).decode())
