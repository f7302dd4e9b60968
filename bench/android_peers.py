"""The other ways to tap by text on Android, and the floor beneath them all."""

import json
import os
import re
import socket
import subprocess
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import adbutils
import uiautomator2
from rig import Work

_COUNT_BUTTON = re.compile(r'text="Count"[^>]*bounds="\[(\d+),(\d+)\]\[(\d+),(\d+)\]"')


def _centre(xml: str) -> tuple[int, int]:
    left, top, right, bottom = map(int, _COUNT_BUTTON.search(xml).groups())
    return (left + right) // 2, (top + bottom) // 2


class BareSocket:
    """One read and one touch over a kept-alive pipe, with nothing parsed."""

    def __init__(self, env: Mapping[str, str], serial: str) -> None:
        self._address = ("127.0.0.1", int(env["ANDROID_ADB_SERVER_PORT"]))
        self._serial = serial
        self._connect()
        self._point = _centre(json.loads(self._read())["result"])

    async def tap(self) -> None:
        try:
            self._read()
        except (OSError, EOFError):  # the phone closed an idle pipe; the median ignores this tap
            self._connect()
            self._read()
        self._rpc("click", *self._point)

    def _connect(self) -> None:
        self._socket = socket.create_connection(self._address)
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._incoming = self._socket.makefile("rb")
        for request in (f"host:transport:{self._serial}", "tcp:9008"):
            self._socket.sendall(b"%04x%b" % (len(request), request.encode()))
            self._incoming.read(4)

    def _read(self) -> bytes:
        return self._rpc("dumpWindowHierarchy", False, 50)  # noqa: FBT003 - positional on the wire

    def _rpc(self, method: str, *params: object) -> bytes:
        body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).encode()
        head = b"POST /jsonrpc/0 HTTP/1.1\r\nContent-Type: application/json\r\nContent-Length: %d"
        self._socket.sendall(head % len(body) + b"\r\n\r\n" + body)
        length = 0
        while (line := self._incoming.readline()) != b"\r\n":
            if not line:
                raise EOFError
            if line.lower().startswith(b"content-length"):
                length = int(line.partition(b":")[2])
        return self._incoming.read(length)


@contextmanager
def uiautomator2_taps(env: Mapping[str, str], serial: str) -> Iterator[dict[str, Work]]:
    """Both of the library's ways to tap by text. The faster one is the peer."""
    adbutils.adb = adbutils.AdbClient("127.0.0.1", int(env["ANDROID_ADB_SERVER_PORT"]))
    phone = adbutils.adb.device(serial)
    connect = phone.create_connection

    def without_nagle(*target: object) -> socket.socket:
        # In its favour: as shipped, each of its requests waits 40 ms for a delayed ACK on Linux.
        pipe = connect(*target)
        pipe.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        return pipe

    phone.create_connection = without_nagle
    device = uiautomator2.connect(phone)

    async def by_selector() -> None:
        device(text="Count").click()

    async def by_xpath() -> None:
        device.xpath('//*[@text="Count"]').click()

    try:
        yield {"selector": by_selector, "xpath": by_xpath}
    finally:
        device.stop_uiautomator(wait=False)


def adb_process_tap(adb: str, env: Mapping[str, str], serial: str) -> Work:
    def run(*arguments: str) -> str:
        command = [adb, "-s", serial, *arguments]
        return subprocess.check_output(command, env={**os.environ, **env}, text=True)

    async def tap() -> None:
        point = _centre(run("exec-out", "uiautomator", "dump", "/dev/tty"))
        run("shell", "input", "tap", *map(str, point))

    return tap
