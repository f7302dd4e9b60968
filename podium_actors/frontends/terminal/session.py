"""One command's line to a server: the daemon, or else one inside this process."""

import os
import sys
from argparse import Namespace
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack
from typing import Any

from podium_actors.errors import Code, invalid
from podium_actors.frontends.daemon import address
from podium_actors.frontends.daemon.client import Connection
from podium_actors.frontends.outcomes import CallFailedError, Payload, SetupError, checked
from podium_actors.frontends.terminal.text import ProgressLine, say_json

Ask = Callable[[Mapping[str, Any], Callable[[str], None]], Payload]


class Session(ExitStack):
    def __init__(self, args: Namespace) -> None:
        super().__init__()
        self.args = args
        self.starts_a_daemon = True
        self.as_json: bool = args.json
        self.devices = [udid for given in args.device or () for udid in _devices(given)]
        self._phones: tuple[int, int] = args.sandbox, args.sandbox_ios
        self._alone = args.no_daemon or sys.platform == "win32"  # it has no Unix sockets
        self._environ = address.of_a_call(os.environ)
        if any(self._phones):
            self._environ.pop("ANDROID_SERIAL", None)
        if args.project:
            self._environ["DEVICETOOLS_CONFIG"] = args.project
        self.progress = ProgressLine()
        self._ask: Ask | None = None
        if not all(self.devices):  # an unset shell variable must not mean "whichever there is"
            raise invalid("--device is empty.", "Take an id from `podium-actors devices`.")

    def call(self, tool: str, /, **arguments: object) -> Payload:
        """Raises unless it went well."""
        if len(self.devices) > 1 and "udids" not in arguments:
            raise invalid("This command takes one device.", "Give --device once.")
        request = {
            "tool": tool,
            "arguments": arguments,
            "device": self.devices[0] if self.devices else None,
            "folder": _here(),
            "environ": self._environ,
        }
        try:
            self._ask = self._ask or self._connect()
            return checked(self._ask(request, self.progress.show))
        finally:
            self.progress.clear()

    def outcome(self, tool: str, /, **arguments: object) -> Payload:
        """Also of a run that did not pass, which has more to show than an error."""
        try:
            return self.call(tool, **arguments)
        except CallFailedError as error:
            if set(error.result) <= {"status", "error"}:
                raise
            return error.result

    def pages(self, tool: str, /, **arguments: object) -> Iterator[Payload]:
        page = self.outcome(tool, **arguments)
        yield page
        while cursor := page.get("nextCursor"):
            yield (page := self.outcome(tool, **arguments, cursor=cursor))

    def whole(self, tool: str, key: str, /, **arguments: object) -> Payload:
        """With the list under `key` from all of its pages."""
        first, *later = self.pages(tool, **arguments)
        if later:
            rest = [item for page in later for item in page.get(key, ())]
            # A long flow's first answer has a choice of its steps, and its pages have them all.
            first[key] = rest if len(rest) == first.get("total") else [*first.get(key, ()), *rest]
            first = {k: v for k, v in first.items() if k not in ("nextCursor", "next")}
        return first

    def show(self, result: Payload, for_people: Callable[[Payload], None]) -> None:
        if self.as_json:
            say_json(result)
        else:
            for_people(result)

    def _connect(self) -> Ask:
        if self._alone:
            return self._serve_here()
        environ = address.of_a_daemon(os.environ)
        path = address.socket_path(environ, *self._phones)
        connection = Connection.to(path)
        if not (connection and connection.is_current):
            if connection:
                connection.close()
            if not self.starts_a_daemon:
                return self._serve_here()
            from podium_actors.frontends.daemon.launch import launch  # noqa: PLC0415 - once a day

            self.progress.show("starting the daemon")
            connection = launch(path, environ, *self._phones)
        self.callback(connection.close)
        return connection.ask

    def _serve_here(self) -> Ask:
        from podium_actors.frontends.terminal.alone import serving  # noqa: PLC0415 - heavy

        return self.enter_context(serving(*self._phones))


def _devices(given: str) -> list[str]:
    """The commas of a lab's pick, such as `platform=android,version=14`, narrow it."""
    parts = given.split(",")
    pick = ",".join(part for part in parts if "=" in part)
    return [part for part in parts if "=" not in part] + [pick] * bool(pick)


def _here() -> str:
    try:
        return os.getcwd()  # noqa: PTH109 - pathlib takes 5 ms to import
    except OSError:
        message = "The working folder no longer exists."
        raise SetupError(Code.FILE_ERROR, message, "Change to one that does.") from None
