"""An Android emulator's text console, which does not go through the adb server."""

import asyncio
import re
from contextlib import suppress
from pathlib import Path

from podium_actors.errors import Code, PodiumError, UndeliveredError, excerpt, invalid
from podium_actors.runtime.files import explained
from podium_actors.runtime.processes import decode
from podium_actors.runtime.threads import offload

TOKEN_FILE = ".emulator_console_auth_token"  # noqa: S105 - a file name
_MAX_REPLY_LINES = 10_000
MAX_COMMAND = 4000


def console_port(serial: str) -> int | None:
    match = re.fullmatch(r"emulator-(\d{1,5})", serial)
    return int(match[1]) if match and int(match[1]) < 65536 else None


class EmulatorConsole:
    def __init__(self, port: int, home: Path) -> None:
        self._port = port
        self._token_path = home / TOKEN_FILE

    async def run(self, command: str) -> str:
        """The reply without its closing OK. A KO is an error."""
        if re.search(r"[\r\n\0]", command):
            raise invalid("A line break would start a second console command.", "Remove it.")
        if len(command.encode()) > MAX_COMMAND:
            raise invalid(
                f"The console takes {MAX_COMMAND} bytes a command; the rest would be another.",
                "Send less text: each character outside ASCII takes 6 bytes.",
            )
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
        except OSError as error:
            raise UndeliveredError(
                Code.DEVICE_UNAVAILABLE,
                f"No emulator console answers on port {self._port}.",
                "Check that the emulator runs on this machine, as this user.",
            ) from error
        try:
            await self._sign_in(reader, writer)
            writer.write(f"{command}\n".encode())
            return await self._reply(reader, f"`{' '.join(command.split()[:2])}`")
        finally:
            writer.transport.abort()

    async def _sign_in(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            if "Authentication required" in await self._reply(reader, "greeting"):
                writer.write(b"auth %b\n" % await offload(self._token))
                await self._reply(reader, f"the token in {self._token_path}")
        except PodiumError as error:
            raise UndeliveredError.like(error) from None

    def _token(self) -> bytes:
        """As bytes, which is how the emulator reads the same file."""
        with explained("read", self._token_path):
            return b"".join(self._token_path.read_bytes().split())

    async def _reply(self, reader: asyncio.StreamReader, subject: str) -> str:
        lines: list[str] = []
        with suppress(OSError, ValueError):  # the second is a line without end
            while len(lines) < _MAX_REPLY_LINES and (raw := await reader.readline()):
                line = decode(raw).strip()
                if line == "OK" or line.startswith("OK:"):
                    return "\n".join(lines)
                if re.match("KO(?:[: ]|$)", line):  # a device may be named KOTLIN
                    raise PodiumError(
                        Code.COMMAND_FAILED,
                        f"The console of emulator-{self._port} refused {subject}: {excerpt(line)}",
                        "Correct what it names, or restart the emulator.",
                    )
                lines.append(line)
        raise PodiumError(
            Code.LINK_LOST,
            f"The console of emulator-{self._port} hung up.",
            "Check that the emulator still runs, then try again.",
        )
