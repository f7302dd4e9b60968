"""Starting a daemon, in place of a dead, stuck or older one if need be."""

import fcntl
import json
import os
import select
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from podium_actors.errors import Code
from podium_actors.frontends.daemon.address import PACKAGE
from podium_actors.frontends.daemon.client import Connection
from podium_actors.frontends.outcomes import SetupError

_START_S = 60.0
_LEAVING_S = 5.0


def launch(address: str, environ: Mapping[str, str], android: int, simulators: int) -> Connection:
    """`address` led to no current daemon a moment ago."""
    path = Path(address)
    kind = path.name.partition("-")[0]
    with (path.parent / f"{kind}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        # Another command may have started one meanwhile.
        if (found := Connection.to(address)) and found.is_current:
            return found
        if found:
            found.dismiss("after calls", _LEAVING_S)
        path.unlink(missing_ok=True)  # a stuck daemon sees that when it wakes, and leaves
        _dismiss_rivals(path.parent, kind)
        _start(path, environ, android, simulators)
        if found := Connection.to(address):
            return found
    raise _failed(path, "does not answer")


def _dismiss_rivals(folder: Path, kind: str) -> None:
    """Those with other settings: a phone has one automation connection, which they may hold."""
    for path in folder.glob(f"{kind}-*.sock"):
        if rival := Connection.to(str(path)):
            rival.dismiss("if unused", _LEAVING_S)
        else:
            path.unlink(missing_ok=True)


def _start(path: Path, environ: Mapping[str, str], android: int, simulators: int) -> None:
    root = Path(PACKAGE).parent
    if Path(sys.path[0]).absolute() == root:  # a checkout that is not installed
        known = filter(None, (str(root), environ.get("PYTHONPATH")))
        environ = {**environ, "PYTHONPATH": os.pathsep.join(known)}
    module = "podium_actors.frontends.daemon"
    with (
        path.with_suffix(".log").open("wb") as log,
        subprocess.Popen(  # noqa: S603 - this package's own module
            [sys.executable, "-m", module, str(path), str(android), str(simulators)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=log,
            cwd="/",
            env=environ,
            start_new_session=True,
        ) as child,  # it forks and ends at once, so that the daemon is nobody's to wait for
    ):
        assert child.stdout  # noqa: S101 - for the type checker
        if not select.select([child.stdout], [], [], _START_S)[0]:
            raise _failed(path, f"did not start within {_START_S:.0f} s")
        report = child.stdout.readline()
    if not report:
        raise _failed(path, "ended as it started")
    if error := json.loads(report).get("error"):
        path.with_suffix(".log").unlink(missing_ok=True)
        raise SetupError(Code(error["code"]), error["message"], error["remediation"])


def _failed(path: Path, how: str) -> SetupError:
    remedy = f"See {path.with_suffix('.log')}, or pass --no-daemon."
    return SetupError(Code.COMMAND_FAILED, f"The daemon {how}.", remedy)
