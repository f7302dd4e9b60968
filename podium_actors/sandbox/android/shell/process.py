"""What a command on the phone is given to work with."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import NamedTuple

from podium_actors.sandbox.android.device import Device

Sink = Callable[[bytes], object]
STRAY_BYTE = "\udc9d"
"""Encodes to the lone byte 0x9d."""


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def decode(data: bytes) -> str:
    return data.decode(errors="surrogateescape")


def reader_of(data: bytes) -> asyncio.StreamReader:
    reader = asyncio.StreamReader()
    reader.feed_data(data)
    reader.feed_eof()
    return reader


class Streams(NamedTuple):
    stdin: asyncio.StreamReader
    stdout: Sink
    stderr: Sink


@dataclass(slots=True)
class Process:
    device: Device
    pid: int
    args: list[str]
    env: dict[str, str]
    streams: Streams

    def say(self, *lines: str) -> None:
        self._write(self.streams.stdout, lines)

    def warn(self, *lines: str) -> None:
        self._write(self.streams.stderr, lines)

    def report(self, *lines: str) -> None:
        """Print a long output, which is where a garbling phone puts its stray byte."""
        stray = [STRAY_BYTE] if self.device.faults.garbled_output else []
        self.say(*lines, *stray)

    def _write(self, sink: Sink, lines: tuple[str, ...]) -> None:
        text = "".join(f"{line}\n" for line in lines)
        if text:
            sink(encode(text.replace("\n", "\r\n") if self.device.faults.garbled_output else text))

    def flags_and_operands(self) -> tuple[str, list[str]]:
        """For commands whose options are single letters that take no value."""
        flags = [arg[1:] for arg in self.args if arg.startswith("-")]
        return "".join(flags), [arg for arg in self.args if not arg.startswith("-")]


Program = Callable[[Process], Awaitable[int | None]]
"""Returns the exit status, or nothing for success."""
