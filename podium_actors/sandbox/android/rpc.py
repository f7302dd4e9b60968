"""The resident server's JSON-RPC methods. Each is named as on the wire, in snake case."""

import asyncio
import base64
import inspect
import re
import time
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

import msgspec

from podium_actors.sandbox.android import hierarchy, keys, selectors
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.selectors import Selector
from podium_actors.sandbox.app.journal import Call
from podium_actors.sandbox.app.painter import screenshot
from podium_actors.sandbox.app.touch import Point
from podium_actors.sandbox.loop import pause

ROUTE = "u2"
CLICK_HOLD_MS = 100
STEP_SECONDS = 0.005
KEY_NAMES = {
    **{name: name.upper() for name in ("home", "back", "enter", "menu", "search", "power")},
    **{f"volume_{name}": f"VOLUME_{name.upper()}" for name in ("up", "down", "mute")},
    **{name: f"DPAD_{name.upper()}" for name in ("left", "right", "up", "down", "center")},
    "camera": "CAMERA",
    "delete": "DEL",
    "del": "DEL",
    "recent": "APP_SWITCH",
}
ORIENTATIONS = {"natural": 0, "n": 0, "left": 1, "l": 1, "right": 3, "r": 3}


class RpcError(Exception):
    def __init__(self, code: int, message: str, data: str | None = None) -> None:
        self.body = {"code": code, "message": message, "data": data}


class Request(msgspec.Struct):
    method: str
    params: list[Any] | dict[str, Any] | None = None
    """Positional, though uiautomator2 sends an empty object for none."""
    id: int | str | None = None


class Method(NamedTuple):
    function: Callable[..., Awaitable[object]]
    types: list[Any]
    required: int


METHODS: dict[str, Method] = {}


def rpc(function: Callable[..., Awaitable[object]]) -> Callable[..., Awaitable[object]]:
    parameters = list(inspect.signature(function).parameters.values())[1:]
    name = re.sub(r"_(.)", lambda match: match[1].upper(), function.__name__)
    required = sum(parameter.default is parameter.empty for parameter in parameters)
    METHODS[name] = Method(function, [parameter.annotation for parameter in parameters], required)
    return function


# ruff: noqa: FBT001, FBT002 - the protocol's parameters are positional
class Automator:
    def __init__(self, device: Device) -> None:
        self._device = device
        self._handset = device.handset
        self._typist = device.handset.typist
        self._finger: tuple[Point, float] | None = None

    async def handle(self, body: bytes) -> bytes:
        reply: dict[str, object] = {"jsonrpc": "2.0", "id": None}
        try:
            request = msgspec.json.decode(body, type=Request)
            reply["id"] = request.id
            reply["result"] = await self._call(request.method, list(request.params or ()))
        except msgspec.DecodeError:
            reply["error"] = {"code": -32700, "message": "JSON parse error"}
        except RpcError as error:
            reply["error"] = error.body
        return msgspec.json.encode(reply)

    async def _call(self, name: str, params: list[Any]) -> object:
        self._device.journal.calls.add(Call(name, params))
        if not (method := METHODS.get(name)):
            raise RpcError(-32601, "method not found")
        invalid = RpcError(-32602, "method parameters invalid")
        if not method.required <= len(params) <= len(method.types):
            raise invalid
        # Jackson cuts a fraction off where it wants an integer.
        whole = [int(value) if isinstance(value, float) else value for value in params]
        try:
            values = [msgspec.convert(*pair) for pair in zip(whole, method.types, strict=False)]
        except msgspec.ValidationError:
            raise invalid from None
        return await method.function(self, *values)

    async def _stroke(self, start: Point, end: Point, seconds: float, *, free: float = 0) -> bool:
        await pause(self._device.delays.touch + max(0, seconds - free))
        self._device.stroke(start, end, seconds, ROUTE)
        return True

    async def _read(self, selector: Selector) -> list[selectors.Match]:
        await pause(self._device.delays.read)
        return selectors.find(self._device, selector) if self._device.finds_window(ROUTE) else []

    async def _first(self, selector: Selector) -> selectors.Match:
        if found := await self._read(selector):
            return found[0]
        raise RpcError(-32001, "androidx.test.uiautomator.UiObjectNotFoundException", str(selector))

    async def _wait(self, selector: Selector, milliseconds: int, *, present: bool) -> bool:
        deadline = time.monotonic() + milliseconds / 1000
        while bool(await self._read(selector)) != present:
            if time.monotonic() >= deadline:
                return False
            await asyncio.sleep(0.05)
        return True

    @rpc
    async def dump_window_hierarchy(
        self, _compressed: bool, max_depth: int = 50, active_only: bool = False
    ) -> str:
        await pause(self._device.delays.read)
        windows = hierarchy.listed_windows(self._handset)
        if not self._device.finds_window(ROUTE):
            windows = []
        elif active_only:
            windows = [window for window in windows if window is self._handset.active_window()]
        dialect = hierarchy.Dialect(self._device.api, resident=True, max_depth=max_depth)
        return hierarchy.dump(windows, self._handset.rotation, dialect)

    @rpc
    async def click(self, x: int, y: int, hold_ms: int = CLICK_HOLD_MS) -> bool:
        """The usual hold is part of the `touch` delay."""
        if x < 0 or y < 0:
            return False
        return await self._stroke((x, y), (x, y), hold_ms / 1000, free=CLICK_HOLD_MS / 1000)

    @rpc
    async def swipe(self, x1: int, y1: int, x2: int, y2: int, steps: int) -> bool:
        return await self._stroke((x1, y1), (x2, y2), steps * STEP_SECONDS)

    @rpc
    async def drag(self, x1: int, y1: int, x2: int, y2: int, steps: int) -> bool:
        return await self._stroke((x1, y1), (x2, y2), steps * STEP_SECONDS)

    @rpc
    async def swipe_points(self, points: list[float], steps: int) -> bool:
        if len(points) < 4:
            return False
        seconds = steps * STEP_SECONDS * (len(points) // 2 - 1)
        return await self._stroke((points[0], points[1]), (points[-2], points[-1]), seconds)

    @rpc
    async def inject_input_event(self, action: int, x: int, y: int, _meta: int) -> bool:
        if action == 0:
            self._finger = ((x, y), time.monotonic())
        elif action == 1 and self._finger:
            (start, since), self._finger = self._finger, None
            held = time.monotonic() - since
            await self._stroke(start, (x, y), held, free=held)
        return action in {0, 1, 2}

    @rpc
    async def press_key(self, name: str) -> bool:
        if name.lower() not in KEY_NAMES:
            return False
        await self.press_key_code(keys.CODES[KEY_NAMES[name.lower()]])
        return True

    @rpc
    async def press_key_code(self, code: int, meta: int = 0) -> bool:
        await pause(self._device.delays.key)
        keys.press(self._handset, code, ROUTE, meta)
        return True

    @rpc
    async def set_clipboard(self, _label: str | None, text: str) -> None:
        self._typist.copy(text)

    @rpc
    async def get_clipboard(self) -> str | None:
        return self._typist.clipboard

    @rpc
    async def paste_clipboard(self) -> None:
        await self.press_key_code(keys.CODES["V"], keys.META_CTRL)

    @rpc
    async def clear_input_text(self) -> None:
        await self.press_key_code(keys.CODES["A"], keys.META_CTRL)
        await self.press_key_code(keys.CODES["DEL"])

    @rpc
    async def set_text(self, selector: Selector, text: str | None) -> bool:
        view, _ = await self._first(selector)
        if not selector.get("mask", 0) & selectors.INSTANCE_BIT:  # its other route taps first
            await self._stroke(view.frame.centre, view.frame.centre, 0)
        if self._device.faults.refuse_set_text:
            return False
        if view.editor:
            self._typist.focus(view.id)
            view.editor.replace("")
            self._typist.type(text or "", "set_text")
        return True

    @rpc
    async def clear_text_field(self, selector: Selector) -> None:
        await self.set_text(selector, "")

    @rpc
    async def get_text(self, selector: Selector) -> str:
        return (await self._first(selector))[1].get("text", "")

    @rpc
    async def obj_info(self, selector: Selector) -> dict[str, object]:
        return selectors.describe(await self._first(selector))

    @rpc
    async def exist(self, selector: Selector) -> bool:
        return bool(await self._read(selector))

    @rpc
    async def count(self, selector: Selector) -> int:
        return len(await self._read(selector))

    @rpc
    async def wait_for_exists(self, selector: Selector, milliseconds: int) -> bool:
        return await self._wait(selector, milliseconds, present=True)

    @rpc
    async def wait_until_gone(self, selector: Selector, milliseconds: int) -> bool:
        return await self._wait(selector, milliseconds, present=False)

    @rpc
    async def wait_for_idle(self, milliseconds: int) -> None:
        await pause(min(milliseconds / 1000, self._handset.foreground.rests_in()))

    @rpc
    async def take_screenshot(self, _scale: int, _quality: int) -> str | None:
        await pause(self._device.delays.screenshot)
        if self._device.faults.broken_screenshot:
            return None
        return base64.encodebytes(await screenshot(self._handset, "JPEG")).decode()

    @rpc
    async def device_info(self) -> dict[str, object]:
        handset = self._handset
        (width, height), window = handset.size, handset.active_window()
        return {
            "currentPackageName": window.owner if window else None,
            "displayWidth": width,
            "displayHeight": height,
            "displayRotation": handset.rotation,
            "displaySizeDpX": round(width / handset.scale),
            "displaySizeDpY": round(height / handset.scale),
            "productName": self._device.properties["ro.product.name"],
            "naturalOrientation": handset.rotation % 2 == 0,
            "screenOn": handset.awake,
            "sdkInt": self._device.api,
        }

    @rpc
    async def get_last_toast(self) -> str | None:
        return self._handset.last_toast

    @rpc
    async def clear_last_toast(self) -> None:
        self._handset.last_toast = None

    @rpc
    async def set_orientation(self, direction: str) -> None:
        if direction.lower() in ORIENTATIONS:
            self._device.lock_rotation(ORIENTATIONS[direction.lower()])

    @rpc
    async def freeze_rotation(self, frozen: bool) -> None:
        if frozen:
            self._device.lock_rotation(self._handset.rotation)
        else:
            self._device.free_rotation()

    @rpc
    async def wake_up(self) -> None:
        self._handset.set_awake(awake=True)

    @rpc
    async def sleep(self) -> None:
        self._handset.set_awake(awake=False)
