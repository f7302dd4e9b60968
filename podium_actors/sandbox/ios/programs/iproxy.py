"""`iproxy`, which relays ports of this host to a phone over USB."""

import asyncio
import contextlib
from functools import partial

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.mac import Mac
from podium_actors.sandbox.loop import Listener
from podium_actors.sandbox.programs import Invocation

USAGE = "Usage: iproxy [OPTIONS] LOCAL_PORT:DEVICE_PORT [LOCAL_PORT2:DEVICE_PORT2 ...]"


async def iproxy(mac: Mac, call: Invocation) -> int:
    arguments = Arguments(call.argv[1:], ("-u", "--udid", "-s", "--source"))
    if arguments.has("-v", "--version", "-h", "--help"):
        call.out("iproxy 2.1.1\n" if arguments.has("-v", "--version") else f"{USAGE}\n")
        return 0
    udid, pairs = arguments.value("-u", "--udid"), arguments.operands
    if len(pairs) in {2, 3} and ":" not in pairs[0]:
        udid, pairs = udid or "".join(pairs[2:]), [f"{pairs[0]}:{pairs[1]}"]
    ports = [pair.partition(":")[::2] for pair in pairs]
    if not ports or not all(_is_port(port) for pair in ports for port in pair):
        raise ProgramError(f"ERROR: Invalid port specified!\n{USAGE}", 2)
    with contextlib.ExitStack() as listeners:
        for local, remote in ports:
            listener = Listener(partial(_relay, mac, call, udid, int(remote)))
            call.out(f"Creating listening port {local} for device port {remote}\n")
            try:
                await listener.open(int(local))
            except OSError:
                problem = f"Error creating socket for listen port {local}: Address already in use"
                raise ProgramError(problem, 255) from None
            listeners.callback(listener.close)
        call.out("waiting for connection\n")
        await asyncio.Event().wait()
    return 0


def _is_port(text: str) -> bool:
    return text.isdecimal() and 0 < int(text) < 65536


async def _relay(  # noqa: PLR0913, PLR0917 - the first four are bound beforehand
    mac: Mac,
    call: Invocation,
    udid: str,
    port: int,
    reader: asyncio.StreamReader,
    writer: asyncio.StreamWriter,
) -> None:
    """It accepts first and looks for the phone afterwards, so an open port proves nothing."""
    phones = [each for each in mac.devices if each.online and not each.simulated]
    if not (phone := next((each for each in phones if udid in {"", each.udid}), None)):
        call.out("No connected/matching device found, disconnecting client.\n")
    elif service := phone.ports.get(port):
        phone.journal.pipes[f"usb:{port}"] += 1
        await service(reader, writer)
    else:
        call.err("Error connecting to device: Connection refused\n")
