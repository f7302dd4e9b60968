"""One connection to a daemon: lines of JSON over a Unix socket.

The daemon greets first, so nothing is ever sent to one that is stuck or of another build. Each
request gets any number of `progress` lines and one `answer`. Hanging up cancels it.
"""

import _socket  # `socket` would add a tenth to a tap, for enums and name look-ups
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping

from podium_actors.errors import Code, PodiumError, invalid, outcome_unknown
from podium_actors.frontends.daemon.address import PROTOCOL, build, private_folder
from podium_actors.frontends.outcomes import Payload

MAX_REQUEST_BYTES = 16 * 2**20
GREETING_S = 5.0
STOPPING_S = 30.0
_PARTING_S = 3.0


class Connection:
    def __init__(self, path: str) -> None:
        self.path = path
        self._socket = _socket.socket(_socket.AF_UNIX, _socket.SOCK_STREAM)
        self._unread = b""
        try:
            self._socket.settimeout(GREETING_S)
            self._socket.connect(path)
            self.greeting = self._receive()
            self._socket.settimeout(None)
        except BaseException:
            self.close()
            raise

    @classmethod
    def to(cls, path: str) -> "Connection | None":
        try:
            return cls(path)
        except (OSError, ValueError):
            return None

    @property
    def is_current(self) -> bool:
        return (self.greeting.get("version"), self.greeting.get("build")) == (PROTOCOL, build())

    def ask(self, request: Mapping[str, object], progress: Callable[[str], None]) -> Payload:
        try:
            self._send(request)
        except OSError:
            message = "The daemon ended before it got the call."
            raise PodiumError(Code.LINK_LOST, message, "Run the command again.") from None
        try:
            while "progress" in (line := self._receive()):
                progress(line["progress"])
        except (OSError, ValueError):
            raise outcome_unknown("The daemon ended during the call.") from None
        except KeyboardInterrupt:
            self._hang_up(_PARTING_S)
            raise
        answer: Payload = line["answer"]
        return answer

    def dismiss(self, how: str, wait_s: float) -> bool:
        """`how` is "now", "after calls" or "if unused". Tells whether the daemon has ended."""
        try:
            self._send({"leave": how})
            self._socket.settimeout(wait_s)
            return not self._socket.recv(4096)  # one that stays says so
        except TimeoutError:
            return False
        except OSError:
            return True
        finally:
            self.close()

    def close(self) -> None:
        self._socket.close()

    def _hang_up(self, wait_s: float) -> None:
        """The daemon closes its own end once the call is cancelled."""
        try:
            self._socket.shutdown(_socket.SHUT_WR)
            self._socket.settimeout(wait_s)
            while self._socket.recv(65536):
                pass
        except OSError:
            return

    def _send(self, message: Mapping[str, object]) -> None:
        try:
            line = json.dumps(message).encode() + b"\n"
        except RecursionError:
            raise invalid("The arguments are nested too deeply.", "Flatten them.") from None
        if len(line) > MAX_REQUEST_BYTES:
            limit = f"A call may have at most {MAX_REQUEST_BYTES // 2**20} MiB."
            raise invalid(limit, "Put what is large in a file, and pass its path.")
        self._socket.sendall(line)

    def _receive(self) -> Payload:
        chunks = [self._unread]
        while b"\n" not in chunks[-1]:
            chunks.append(self._socket.recv(1 << 18))
            if not chunks[-1]:
                raise ConnectionResetError
        line, _, self._unread = b"".join(chunks).partition(b"\n")
        if not isinstance(message := json.loads(line), dict):
            raise ConnectionError("not a daemon of ours")
        return message


def every_daemon() -> Iterator[Connection]:
    """Those of this user that answer. It starts none."""
    if sys.platform == "win32":  # it has no Unix sockets
        return
    folder = private_folder(os.environ)
    for name in sorted(os.listdir(folder)):  # noqa: PTH208 - pathlib is too slow to import
        if name.endswith(".sock") and (connection := Connection.to(f"{folder}/{name}")):
            try:
                yield connection
            finally:
                connection.close()
