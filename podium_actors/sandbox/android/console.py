"""An emulator's text console."""

import asyncio
from pathlib import Path

from podium_actors.sandbox.android import console_commands
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.app.journal import Call
from podium_actors.sandbox.loop import Listener

WELCOME = "Android Console: type 'help' for a list of commands\nOK"
UNKNOWN = "KO: unknown command, try 'help'"


class Console:
    device: Device
    """Set once the port is known, because the port is part of the phone's serial."""

    def __init__(self, token_file: Path, token: str) -> None:
        self.listener = Listener(self._serve)
        self.killed = asyncio.Event()
        self._token_file = token_file
        self._token = token
        self._snapshots = console_commands.Snapshots()

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def reply(text: str) -> None:
            writer.write(f"{text}\n".replace("\n", "\r\n").encode())

        reply(
            "Android Console: Authentication required\n"
            "Android Console: type 'auth <auth_token>' to authenticate\n"
            f"Android Console: you can find your <auth_token> in \n'{self._token_file}'\nOK"
        )
        authenticated = False
        while line := await reader.readline():
            await self.device.responsive.wait()
            match line.decode(errors="replace").split():
                case []:
                    pass
                case ["quit" | "exit"]:
                    return
                case ["auth", token] if token == self._token:
                    authenticated = True
                    reply(WELCOME)
                case ["auth", *_]:
                    reply("KO: authentication token does not match ~/.emulator_console_auth_token")
                    return
                case words if authenticated or words in (["avd", "name"], ["ping"]):
                    self.device.journal.calls.add(Call("console", list(words)))
                    reply(self._extra(words, line.decode(errors="replace")) or self._answer(words))
                case _:
                    reply(UNKNOWN)

    def _extra(self, words: list[str], line: str) -> str | None:
        device = self.device
        match words:
            case ["sms", *_]:
                return console_commands.sms(device.conditions, line.strip())
            case ["avd", "snapshot", *rest]:
                return self._snapshots.answer(device, rest)
            case ["rotate"]:
                device.handset.rotate(device.handset.rotation - 1)
                return "OK"
            case [name, *rest] if name in console_commands.COMMANDS:
                return console_commands.COMMANDS[name](device.conditions, rest)
        return None

    def _answer(self, words: list[str]) -> str:
        match words:
            case ["ping"]:
                return "I am alive!\nOK"
            case ["avd", "name"]:
                return f"{self.device.hardware.avd}\nOK"
            case ["geo", "fix", *numbers]:
                return self._fix(numbers)
            case ["kill"]:
                self.killed.set()
                return "OK: killing emulator, bye bye\nOK"
            case ["avd" | "geo", *_]:
                return "KO:  bad sub-command"
        return UNKNOWN

    def _fix(self, words: list[str]) -> str:
        if len(words) < 2:
            return "KO: not enough arguments: see 'help geo fix' for details"
        try:
            longitude, latitude, *_ = [float(word) for word in words]
        except ValueError:
            return "KO: argument is not a number"
        if not (abs(longitude) <= 180 and abs(latitude) <= 90):
            return "KO: longitude must be within 180 degrees of zero, and latitude within 90"
        self.device.location = (latitude, longitude)
        return "OK"
