"""What the phone's adb daemon offers, whichever front the request came through."""

import asyncio
import struct
from functools import partial

from podium_actors.sandbox.android.commands import find_program
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.shell.interpreter import Shell
from podium_actors.sandbox.android.shell.process import Streams, encode
from podium_actors.sandbox.android.sync import serve_sync
from podium_actors.sandbox.loop import Service, Writer, first_of, pause

PACKET = struct.Struct("<BI")
STDIN, STDOUT, STDERR, EXIT, CLOSE_STDIN = range(5)
PACKET_LIMIT = 32 * 1024


def block(text: str) -> bytes:
    """The form in which adb sends a string: after its length, in four hex digits."""
    data = encode(text)
    return b"%04x%s" % (len(data), data)


async def open_service(device: Device, request: str) -> Service | None:
    """Nothing if the phone refuses. The calling task ends when the phone's link does."""
    device.pipes.adopt_current()
    await device.responsive.wait()
    head, _, argument = request.partition(":")
    kind, *options = head.split(",")
    service = device.sockets.get(request)
    device.journal.pipes[request if kind in {"tcp", "localabstract"} else kind] += 1
    match kind:
        case "shell" if "v2" in options and "shell_v2" in device.features:
            service = partial(_shell_v2, device, argument or "sh")
        case "shell" | "exec" if not options or "shell_v2" in device.features:
            # Old daemons give every `shell:` a terminal, which turns line ends into CRLF.
            terminal = kind == "shell" and device.api < 24
            service = partial(_raw, device, argument or "sh", terminal=terminal)
        case "abb_exec" if "abb_exec" in device.features:
            service = partial(_raw, device, ["cmd", *argument.split("\0")], terminal=False)
        case "sync":
            service = partial(serve_sync, device)
        case "reverse":
            service = partial(_reverse, device, argument)
    return service


async def _run(device: Device, command: str | list[str], streams: Streams) -> int:
    await pause(device.delays.command)
    shell = Shell(device, find_program)
    try:
        if isinstance(command, list):
            return await shell.run_argv(command, streams, {})
        status = await shell.run_line(command, streams)
        # A background job holds the output open.
        await shell.jobs.finished()
        return status
    finally:
        shell.jobs.cancel()


async def _raw(
    device: Device,
    command: str | list[str],
    reader: asyncio.StreamReader,
    writer: Writer,
    *,
    terminal: bool,
) -> None:
    stdin = asyncio.StreamReader()

    def write(data: bytes) -> None:
        writer.write(data.replace(b"\n", b"\r\n") if terminal else data)

    async def until_hang_up() -> None:
        while data := await reader.read(65536):
            stdin.feed_data(data)

    await first_of(_run(device, command, Streams(stdin, write, write)), until_hang_up())


async def _shell_v2(
    device: Device, command: str, reader: asyncio.StreamReader, writer: Writer
) -> None:
    stdin = asyncio.StreamReader()

    def send(kind: int, data: bytes) -> None:
        for start in range(0, len(data), PACKET_LIMIT):
            piece = data[start : start + PACKET_LIMIT]
            writer.write(PACKET.pack(kind, len(piece)) + piece)

    async def run() -> None:
        streams = Streams(stdin, partial(send, STDOUT), partial(send, STDERR))
        send(EXIT, bytes([await _run(device, command, streams) & 0xFF]))

    async def until_hang_up() -> None:
        stdin_open = True
        while True:
            kind, length = PACKET.unpack(await reader.readexactly(PACKET.size))
            data = await reader.readexactly(length)
            if kind == STDIN and stdin_open:
                stdin.feed_data(data)
            elif kind == CLOSE_STDIN:
                stdin.feed_eof()
                stdin_open = False

    await first_of(run(), until_hang_up())


async def _reverse(device: Device, request: str, _: asyncio.StreamReader, writer: Writer) -> None:
    """Only the table is kept: nothing on the phone opens connections."""
    command, _separator, argument = request.partition(":")
    table = device.reverses
    reply = b"OKAY"
    if command == "list-forward":
        reply = block("".join(f"host {remote} {local}\n" for remote, local in table.items()))
    elif command == "killforward-all":
        table.clear()
    elif command == "killforward":
        if table.pop(argument, None) is None:
            reply = b"FAIL" + block(f"listener '{argument}' not found")
    elif command == "forward" and ";" in argument:
        remote, local = argument.removeprefix("norebind:").split(";", 1)
        if argument.startswith("norebind:") and remote in table:
            reply = b"FAIL" + block("cannot rebind existing socket")
        else:
            table[remote] = local
    else:
        reply = b"FAIL" + block("not a reverse forwarding command")
    writer.write(reply)
