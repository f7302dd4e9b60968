"""The real adb server, on a private port, with sandbox phones connected to it."""

import contextlib
import os
import socket
import subprocess
import tempfile
import time

from tests import needs


def wait_until(condition, timeout=10):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.01)
    return result


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def accepts(port):
    with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class RealAdb:
    """`with RealAdb() as adb: serial = adb.connect(phone.listen())`; `adb.env` points at it."""

    def __enter__(self):
        self._program = needs.program("adb")
        self._home = tempfile.TemporaryDirectory()
        self.port = free_port()
        self.env = {
            "ADB_SERVER_SOCKET": f"tcp:127.0.0.1:{self.port}",
            "ANDROID_ADB_SERVER_PORT": str(self.port),
        }
        # It must find no phone of the developer's: not by mDNS, USB or its scan for emulators.
        self._own_env = {
            "PATH": os.environ["PATH"],
            "HOME": self._home.name,
            "TMPDIR": self._home.name,
            "ADB_MDNS": "0",
            "ADB_USB": "0",
            "ADB_EMU": "0",
            "ADB_LOCAL_TRANSPORT_MAX_PORT": "1",
        }
        self._server = subprocess.Popen(
            [self._program, "-P", str(self.port), "nodaemon", "server"],
            env=self._own_env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        try:
            wait_until(lambda: accepts(self.port))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self._server.kill()
        self._server.wait()
        self._home.cleanup()

    def run(self, *arguments):
        # Given a host, the client never starts a server of its own.
        return subprocess.run(
            [self._program, *arguments],
            env=self._own_env | self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=30,
            check=False,
        )

    def connect(self, address):
        """Connect a phone, and give the serial that adb knows it by."""
        assert "connected to" in self.run("connect", address).stdout
        wait_until(lambda: self.run("-s", address, "get-state").stdout.strip() == "device")
        return address
