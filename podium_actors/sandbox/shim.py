"""Run as a script by a stand-in program: relays this process to the sandbox and back.

A frame is a letter, a big-endian length of four bytes, and that many bytes. To the sandbox go
`r` (the request), `i` (stdin, empty at its end) and `s` (a signal's number). Back come `o` and `e`
(stdout and stderr), then `x` (an exit status) or `k` (a signal to die of).
"""

import contextlib
import json
import os
import queue
import signal
import socket
import struct
import sys
import threading

HEADER = struct.Struct(">cI")


def main(port: str, token: str, name: str, *arguments: str) -> int:
    link = socket.create_connection(("127.0.0.1", int(port)))
    # This queue alone is safe to use from a signal handler.
    outbox: queue.SimpleQueue[tuple[bytes, bytes]] = queue.SimpleQueue()

    def send() -> None:
        with contextlib.suppress(OSError):
            while True:
                kind, data = outbox.get()
                link.sendall(HEADER.pack(kind, len(data)) + data)

    def relay_stdin() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(0, 65536):
                outbox.put((b"i", data))
        outbox.put((b"i", b""))

    request = {"token": token, "argv": [name, *arguments], "env": dict(os.environ)}
    request["cwd"] = os.path.abspath(os.curdir)  # noqa: PTH100 - pathlib would slow the start
    request["pid"] = str(os.getpid())
    outbox.put((b"r", json.dumps(request).encode()))
    for signal_name in ("SIGINT", "SIGTERM", "SIGHUP"):
        if number := getattr(signal, signal_name, None):
            signal.signal(number, lambda received, _: outbox.put((b"s", bytes([received]))))
    for work in (send, relay_stdin):
        threading.Thread(target=work, daemon=True).start()
    return _replay(link)


def _replay(link: socket.socket) -> int:
    with contextlib.suppress(OSError, struct.error), link.makefile("rb") as frames:
        while True:
            kind, length = HEADER.unpack(frames.read(HEADER.size))
            data = frames.read(length)
            if kind == b"x":
                return data[0]
            if kind == b"k":
                signal.signal(data[0], signal.SIG_DFL)
                signal.raise_signal(data[0])
            stream = sys.stdout if kind == b"o" else sys.stderr
            stream.buffer.write(data)
            stream.flush()
    return 1


if __name__ == "__main__":
    os._exit(main(*sys.argv[1:]))
