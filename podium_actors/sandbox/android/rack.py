"""The Android phones of one sandbox, and the adb server that they are plugged into."""

import itertools
import secrets
from pathlib import Path

from podium_actors.sandbox.android.adb_server import AdbServer
from podium_actors.sandbox.android.console import Console
from podium_actors.sandbox.android.device import Device, Hardware
from podium_actors.sandbox.android.phone import AndroidPhone
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.loop import LoopThread, Tasks


class Rack:
    def __init__(self, loop: LoopThread, home: Path, delays: Delays, chat: ChatRoom) -> None:
        self.adb = AdbServer()
        self.phones: list[AndroidPhone] = []
        self.avds: dict[str, Hardware] = {}
        self.delays = delays
        self._loop = loop
        self._chat = chat
        self._numbers = itertools.count(1)
        self._emulators = Tasks()
        self._token = secrets.token_urlsafe(12)
        self._token_file = home / ".emulator_console_auth_token"
        self._token_file.write_text(self._token)

    def add(self, hardware: Hardware, state: str, serial: str | None = None) -> AndroidPhone:
        serial = serial or f"sandbox-{next(self._numbers):02}"
        device = Device(serial, hardware, self.delays, self._chat)
        device.state = state
        self.adb.attach(device)
        self.phones.append(AndroidPhone(device, self._loop))
        return self.phones[-1]

    async def add_emulator(
        self, hardware: Hardware, state: str, port: int = 0
    ) -> tuple[AndroidPhone, Console]:
        """The phone exists until its console's `killed` is set."""
        console = Console(self._token_file, self._token)
        await console.listener.open(port)
        phone = self.add(hardware, state, f"emulator-{console.listener.port}")
        console.device = phone.device
        self._emulators.spawn(self._remove_when_killed(phone, console))
        return phone, console

    async def _remove_when_killed(self, phone: AndroidPhone, console: Console) -> None:
        try:
            await console.killed.wait()
            self.phones.remove(phone)
            self.adb.detach(phone.device)
        finally:
            console.listener.close()
            phone.wire.close()

    def close(self) -> None:
        self.adb.stop()
        for phone in self.phones:
            phone.wire.close()
