"""A real WebKitGTK on a display of its own, which takes real clicks and keys."""

import asyncio
import ctypes
import json
import math
import os
import re
import signal
import socket
import subprocess
import tempfile
import time
import urllib.request
from contextlib import ExitStack, contextmanager, suppress
from ctypes import POINTER, byref, c_int, c_uint, c_ulong, c_void_p
from pathlib import Path

import aiohttp

from tests import needs

KEYS = {
    "erase_back": 0xFF08, "next_field": 0xFF09, "submit": 0xFF0D, "start": 0xFF50, "left": 0xFF51,
    "right": 0xFF53, "end": 0xFF57, "erase_forward": 0xFFFF,
}  # fmt: skip
SHIFT, CONTROL, F5 = 0xFFE1, 0xFFE3, 0xFFC2
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@contextmanager
def _process(argv, **options):
    quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    process = subprocess.Popen(argv, start_new_session=True, **quiet, **options)
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextmanager
def webkit(url="about:blank", ratio=1):
    """One MiniBrowser with one page, which admits one inspector at a time. Share it in a module."""
    xvfb, browser = needs.program("Xvfb"), needs.program("MiniBrowser")
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True))
        # The toolbar would otherwise keep the window wider than a phone.
        theme = Path(home, ".config/gtk-3.0/gtk.css")
        theme.parent.mkdir(parents=True)
        theme.write_text("* { min-width: 0; padding: 0; margin: 0; font-size: 2px }")
        read, write = os.pipe()
        screen = ["-screen", "0", f"{1100 * ratio}x{1000 * ratio}x24", "-nolisten", "tcp"]
        stack.enter_context(_process([xvfb, "-displayfd", str(write), *screen], pass_fds=[write]))
        os.close(write)
        with os.fdopen(read) as told:
            display = f":{told.readline().strip()}"
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        env = {
            "PATH": os.defpath, "DISPLAY": display, "HOME": home, "XDG_RUNTIME_DIR": home,
            "WEBKIT_INSPECTOR_HTTP_SERVER": f"127.0.0.1:{port}", "GDK_SCALE": str(ratio),
            "NO_AT_BRIDGE": "1", "GSETTINGS_BACKEND": "memory", "GIO_USE_PROXY_RESOLVER": "dummy",
            "DBUS_SESSION_BUS_ADDRESS": "disabled:",
            "WEBKIT_DISABLE_COMPOSITING_MODE": "1",  # which costs most, without a GPU
        }  # fmt: skip
        process = stack.enter_context(_process([browser, url], env=env))
        running = WebKit(port, ratio, display, process.pid)
        stack.callback(running.close)
        running.await_page(url)
        yield running


class WebKit:
    """Also the sandbox's `Glass`, whose lengths are CSS pixels from the page's corner."""

    def __init__(self, port, ratio, display, pid):
        self.port, self.ratio, self.pid = port, ratio, pid
        self.url = f"http://127.0.0.1:{port}"
        self._x, self._xtest = ctypes.CDLL("libX11.so.6"), ctypes.CDLL("libXtst.so.6")
        self._x.XOpenDisplay.restype = c_void_p
        self._x.XKeycodeToKeysym.restype = self._x.XDefaultRootWindow.restype = c_ulong
        self._x.XKeysymToKeycode.restype = ctypes.c_ubyte
        self._display = c_void_p(self._x.XOpenDisplay(display.encode()))
        self._toolbar = None

    def close(self):
        self._x.XCloseDisplay(self._display)

    def await_page(self, url):
        deadline = time.monotonic() + 60
        while time.monotonic() < deadline:
            with suppress(OSError), _DIRECT.open(self.url, timeout=5) as response:
                listing = response.read().decode()
                found = re.search(r"/socket/\d+/\d+/WebPage", listing)
                arrived = url == "about:blank" or ">about:blank<" not in listing
                if found and arrived and self._window()[2] > 200 * self.ratio:
                    self.path = found[0]
                    return
            time.sleep(0.05)
        raise AssertionError("WebKitGTK never listed a page")

    async def peek(self, expression):
        """Evaluates without the product. Only while nothing else is attached."""
        async with aiohttp.ClientSession() as http, http.ws_connect(self.url + self.path) as ws:
            target = (await ws.receive_json(timeout=20))["params"]["targetInfo"]["targetId"]
            params = {"expression": expression, "returnByValue": True}
            inner = json.dumps({"id": 1, "method": "Runtime.evaluate", "params": params})
            wrapped = {"targetId": target, "message": inner}
            await ws.send_json({"id": 1, "method": "Target.sendMessageToTarget", "params": wrapped})
            while True:
                message = (await ws.receive_json(timeout=20)).get("params", {}).get("message", "{}")
                if (answer := json.loads(message)).get("id") == 1:
                    return answer["result"]["result"].get("value")

    async def fit(self, width, height, _ratio=None):
        """The pixel ratio is the one that the browser started with."""
        wanted, deadline = [round(width), round(height)], time.monotonic() + 30
        while (
            viewport := await self.peek("[innerWidth, innerHeight]")
        ) != wanted or not self._toolbar:
            assert time.monotonic() < deadline, f"the viewport stays at {viewport}"
            window, now_wide, now_high = self._window()
            if viewport[0] * self.ratio == now_wide:
                self._toolbar = now_high // self.ratio - viewport[1]
                size = wanted[0] * self.ratio, (wanted[1] + self._toolbar) * self.ratio
                self._x.XMoveResizeWindow(self._display, window, 0, 0, *size)
                self._x.XSetInputFocus(self._display, window, 1, c_ulong(0))
                self._x.XSync(self._display, 0)

    async def stroke(self, start, end, seconds):
        self._move(start)
        self._xtest.XTestFakeButtonEvent(self._display, 1, 1, c_ulong(0))
        self._x.XSync(self._display, 0)
        await asyncio.sleep(seconds)
        if math.dist(start, end):
            self._move(end)
        self._xtest.XTestFakeButtonEvent(self._display, 1, 0, c_ulong(0))
        self._x.XSync(self._display, 0)

    async def type(self, text):
        """What a US keyboard has."""
        for symbol in map(ord, text):
            code = self._x.XKeysymToKeycode(self._display, c_ulong(symbol))
            plain = self._x.XKeycodeToKeysym(self._display, code, 0) == symbol
            self._chord(*([] if plain else [SHIFT]), symbol)

    async def edit(self, edit):
        if edit == "select_all":
            self._chord(CONTROL, ord("a"))
        elif edit in KEYS:
            self._chord(KEYS[edit])

    def reload(self):
        """As the app would, without its inspector."""
        self._x.XSetInputFocus(self._display, self._window()[0], 1, c_ulong(0))
        self._chord(F5)

    def _chord(self, *symbols):
        codes = [self._x.XKeysymToKeycode(self._display, c_ulong(each)) for each in symbols]
        for down, order in ((1, codes), (0, codes[::-1])):
            for code in filter(None, order):
                self._xtest.XTestFakeKeyEvent(self._display, code, down, c_ulong(0))
        self._x.XSync(self._display, 0)

    def _move(self, point):
        x, y = round(point[0] * self.ratio), round((point[1] + self._toolbar) * self.ratio)
        self._xtest.XTestFakeMotionEvent(self._display, -1, x, y, c_ulong(0))

    def _window(self):
        """The browser's, which is the tallest, with its width and height."""
        root, unused = c_ulong(self._x.XDefaultRootWindow(self._display)), c_ulong()
        children, count = POINTER(c_ulong)(), c_uint()
        self._x.XQueryTree(self._display, root, *map(byref, (unused, unused, children, count)))
        windows = [(None, 0, 0)]
        for window in map(c_ulong, children[: count.value]):
            x, y, width, height, border, depth = (c_int() for _ in range(6))
            fields = map(byref, (unused, x, y, width, height, border, depth))
            self._x.XGetGeometry(self._display, window, *fields)
            windows.append((window, width.value, height.value))
        return max(windows, key=lambda each: each[2])
