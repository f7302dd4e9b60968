"""The `mobilecli` program, for iOS devices."""

import base64
import json

from podium_actors.sandbox.app.journal import Command
from podium_actors.sandbox.arguments import Arguments
from podium_actors.sandbox.ios import keys
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.ios.nodes import Node
from podium_actors.sandbox.ios.programs.mobilecli_server import Data, RefusalError, serve
from podium_actors.sandbox.ios.wda.source import as_json
from podium_actors.sandbox.loop import pause
from podium_actors.sandbox.programs import Invocation

ROUTE = "mobilecli"
VALUED = ("--device", "--output", "--format", "--duration", "--listen")
BUTTONS = {name: name for name in ("HOME", "VOLUME_UP", "VOLUME_DOWN", "ENTER", "LOCK")}
BUTTONS["POWER"] = "LOCK"
RAW_DEPTH = 60


async def mobilecli(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], VALUED)
    if arguments.has("--version"):
        call.out("mobilecli version 1.0.0\n")
        return 0
    if arguments.operands == ["server", "start"]:
        return await serve(arguments.value("--listen"), lambda words: _perform(mac, words, call))
    try:
        data = await _perform(mac, call.argv[1:], call)
    except RefusalError as error:
        call.out(json.dumps({"status": "error", "error": str(error)}, indent=2) + "\n")
        return 1
    call.out(json.dumps({"status": "ok", "data": data}, indent=2, ensure_ascii=False) + "\n")
    return 0


async def _perform(mac: Mac, words: list[str], call: Invocation) -> object:
    arguments = Arguments(words, VALUED)
    device = _device(mac, arguments.value("--device"))
    device.journal.commands.add(Command([call.argv[0], *words]))
    await device.responsive.wait()
    if arguments.operands[:1] == ["webview"]:
        return await _webview(device, arguments.operands[1:])
    return await _act(device, arguments)


async def _webview(device: Device, words: list[str]) -> object:
    listed = await device.webview.described() if device.webview else []
    match words:
        case ["list"]:
            return listed
        case ["eval", webview, script] if device.webview and listed and webview == listed[0]["id"]:
            body = script if script.startswith("return ") else f"return ({script})"
            answer = await device.webview.run_function_body(body)
            if answer.get("wasThrown"):
                raise RefusalError(f"webview evaluate failed: {answer['result']['description']}")
            return answer["result"].get("value")
    raise RefusalError("webview evaluate failed: webview not found")


def _device(mac: Mac, udid: str) -> Device:
    found = [each for each in mac.devices if each.online and udid in {"", each.udid}]
    if len(found) != 1:
        several = "multiple devices found, please specify --device"
        raise RefusalError(f"error finding device: {several if found else f'not found: {udid}'}")
    return found[0]


def _summary(device: Device) -> Data:
    return {
        "id": device.udid,
        "name": device.model.name,
        "platform": "ios",
        "type": "simulator" if device.simulated else "real",
        "version": device.model.os_version,
        "state": "online" if device.online else "offline",
    }


async def _act(device: Device, arguments: Arguments) -> Data:
    handset = device.handset
    data: Data = {"message": "ok"}
    match arguments.operands:
        case ["device", "info"]:
            size = {
                "width": handset.size[0],
                "height": handset.size[1],
                "scale": device.model.scale,
            }
            data = {"device": _summary(device) | {"screenSize": size}}
        case ["device", "orientation", "get"]:
            data = {"orientation": "landscape" if handset.rotation % 2 else "portrait"}
        case ["device", "orientation", "set", "portrait" | "landscape" as orientation]:
            handset.rotate(int(orientation == "landscape"))
        case ["dump", "ui"]:
            await pause(device.delays.wda_read)
            device.journal.reads[ROUTE] += 1
            app, raw = device.snapshot().application, arguments.value("--format") == "raw"
            data = {"rawData": as_json(app, RAW_DEPTH)} if raw else {"elements": _elements(app)}
        case ["screenshot"] if arguments.value("--output") == "data:":  # as the server asks
            image = base64.b64encode(await device.picture("PNG", upright=True)).decode()
            data = {"format": "png", "data": f"data:image/png;base64,{image}"}
        case ["io", "tap" | "longpress" | "swipe" as gesture, place]:
            await _gesture(device, gesture, place, arguments.value("--duration"))
        case ["io", "text", text]:
            keys.type_text(handset, text, ROUTE)
        case ["io", "button", name] if name.upper() in BUTTONS:
            keys.press(handset, BUTTONS[name.upper()], ROUTE)
        case other:
            raise RefusalError(f"unsupported command or argument: {' '.join(other)}")
    return data


async def _gesture(device: Device, gesture: str, place: str, milliseconds: str) -> None:
    words = place.split(",")
    if len(words) != (4 if gesture == "swipe" else 2) or not all(map(str.isdecimal, words)):
        raise RefusalError(f"invalid coordinates '{place}': they must be non-negative integers")
    x, y, *rest = map(int, words)
    usual = {"tap": 0, "longpress": 500, "swipe": 300}[gesture]
    seconds = (int(milliseconds) if milliseconds.isdecimal() else usual) / 1000
    await pause(device.delays.wda_touch + seconds)
    device.stroke((x, y), (rest[0], rest[1]) if rest else (x, y), seconds, ROUTE)


def _elements(node: Node) -> list[Data]:
    """Only what is visible and has a name is listed, and the rest give way to their children."""
    inside = [element for child in node.children for element in _elements(child)]
    if not (node.visible and node.name) or node.type == "Application":
        return inside
    element = {
        "type": node.type,
        "label": node.label,
        "name": node.name,
        "value": node.value,
        "placeholder": node.view.hint,
        "identifier": node.view.id,
        "rect": {key: round(value) for key, value in node.rect.items()},
        "children": inside,
    }
    disabled = {} if node.view.enabled else {"enabled": False}
    return [{key: value for key, value in element.items() if value} | disabled]
