"""A sandbox in another process, so that its work is not counted as its client's."""

import contextlib
import json
import subprocess
import sys
import threading
from collections.abc import Collection
from dataclasses import asdict
from pathlib import Path
from typing import Any, Self

from podium_actors.sandbox.app.faults import Delays


class SandboxError(Exception):
    pass


class SandboxProcess:
    """Use it in a `with` statement. A method that is given no phone ids acts on every phone."""

    env: dict[str, str]
    ids: list[str]
    simulators: list[str]
    iphones: list[str]
    wda_project: Path
    addresses: dict[str, str]
    """For `adb connect`, by phone id."""

    def __init__(  # noqa: PLR0913 - each is an option of the command line
        self,
        android: int = 1,
        *,
        simulators: int = 0,
        iphones: int = 0,
        ios_programs: Collection[str] | None = None,
        modelled: bool = False,
        real_adb_front: bool = False,
    ) -> None:
        self._argv = [sys.executable, "-m", "podium_actors.sandbox", "--android", str(android)]
        self._argv += ["--modelled"] * modelled + ["--real-adb-front"] * real_adb_front
        self._argv += ["--simulators", str(simulators), "--iphones", str(iphones)]
        if ios_programs is not None:
            self._argv += ["--ios-programs", *ios_programs]
        self._lock = threading.Lock()

    def __enter__(self) -> Self:
        self._child = subprocess.Popen(  # noqa: S603 - this package's own module
            self._argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE
        )
        self.pid = self._child.pid
        try:
            greeting = self._exchange(b"")
        except BaseException:
            self.__exit__()
            raise
        self.env, self.ids, self.addresses = greeting["env"], greeting["ids"], greeting["addresses"]
        self.simulators, self.iphones = greeting["simulators"], greeting["iphones"]
        self.wda_project = Path(greeting["wda_project"])
        return self

    def __exit__(self, *_: object) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.communicate(timeout=10)
        self._child.kill()
        self._child.wait()

    def _exchange(self, request: bytes) -> dict[str, Any]:
        stdin, stdout, line = self._child.stdin, self._child.stdout, b""
        with self._lock, contextlib.suppress(BrokenPipeError):
            if stdin and stdout:
                stdin.write(request)
                stdin.flush()
                line = stdout.readline()
        reply: dict[str, Any] = json.loads(line) if line else {"error": "the sandbox has exited"}
        if "error" in reply:
            raise SandboxError(reply["error"])
        return reply

    def command(self, name: str, *ids: str, **arguments: object) -> dict[str, Any]:
        """Any command of `python -m podium_actors.sandbox`. The result is by phone id."""
        request = json.dumps({"command": name, "ids": ids, **arguments})
        return dict(self._exchange(f"{request}\n".encode())["result"])

    def set_delays(self, delays: Delays, *ids: str) -> None:
        self.command("set_delays", *ids, **asdict(delays))

    def set_faults(self, *ids: str, **faults: object) -> None:
        self.command("set_faults", *ids, **faults)

    def show(self, screen: str, *ids: str) -> None:
        self.command("show", *ids, screen=screen)

    def show_dump(self, xml: str, *ids: str) -> None:
        self.command("show_dump", *ids, xml=xml)

    def start_wda(self, *ids: str) -> dict[str, str]:
        """The URL of each iOS device's WebDriverAgent."""
        return self.command("start_wda", *ids)

    def runs(self) -> list[list[str]]:
        """The arguments of the latest runs of the Mac's programs."""
        return list(self.command("runs")["runs"])

    def hang(self, *ids: str) -> None:
        self.command("hang", *ids)

    def resume(self, *ids: str) -> None:
        self.command("resume", *ids)

    def touch_counts(self, *ids: str) -> dict[str, dict[str, int]]:
        """By phone, then by the id (or else the label) of what was hit."""
        return self.command("touch_counts", *ids)

    def app(self, *ids: str) -> dict[str, dict[str, Any]]:
        return self.command("app", *ids)
