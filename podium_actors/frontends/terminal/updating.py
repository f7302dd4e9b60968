"""`update`: only when asked, and never over local changes."""

import json
import subprocess
import sys
from argparse import Namespace
from importlib import metadata
from pathlib import Path

from podium_actors.errors import Code, PodiumError, excerpt
from podium_actors.frontends.daemon.address import PACKAGE
from podium_actors.frontends.outcomes import Payload
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.verb import verb

_GIT_LIMIT_S = 300


@verb()
def update(_: Namespace, session: Session) -> None:
    """Fast-forwards the checkout that this runs from. For other installs it says how."""
    root = Path(PACKAGE).parent
    if not (root / ".git").exists():
        source = _source()
        raise PodiumError(
            Code.UNSUPPORTED,
            "This copy is not a git checkout, so whatever installed it must update it.",
            f"Run `uv tool upgrade podium-actors`, `pipx reinstall podium-actors`, or "
            f"`{sys.executable} -m pip install --force-reinstall {source}`.",
        )
    session.show(fast_forward(root), results.facts)


def fast_forward(root: Path) -> Payload:
    if changed := _git(root, "status", "--porcelain", "--untracked-files=no"):
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"{root} has local changes, so it was left alone: {excerpt(changed)}",
            "Commit or stash them.",
        )
    before = _git(root, "rev-parse", "--short", "HEAD")
    _git(root, "pull", "--ff-only", "--no-rebase")
    result = {"status": "ok", "from": before, "to": _git(root, "rev-parse", "--short", "HEAD")}
    if _git(root, "diff", "--name-only", before, "HEAD", "--", "pyproject.toml"):
        result["todo"] = f"Its dependencies may have changed: install {root} again."
    return result


def _git(root: Path, *words: str) -> str:
    command = ["git", "-C", str(root), *words]
    try:
        ran = subprocess.run(command, capture_output=True, timeout=_GIT_LIMIT_S, check=False)  # noqa: S603
    except (OSError, subprocess.TimeoutExpired) as error:
        raise PodiumError(Code.COMMAND_FAILED, f"git did not run: {error}.", "Check git.") from None
    if ran.returncode:
        message = f"git {words[0]} failed: {excerpt(ran.stderr.decode(errors='replace'))}"
        raise PodiumError(Code.COMMAND_FAILED, message, f"Put {root} right with git.")
    return ran.stdout.decode(errors="replace").strip()


def _source() -> str:
    """Where pip says that this copy came from."""
    try:
        origin = json.loads(
            metadata.distribution("podium-actors").read_text("direct_url.json") or ""
        )
    except (metadata.PackageNotFoundError, ValueError):
        return "SOURCE"
    return f"git+{origin['url']}" if "vcs_info" in origin else str(origin["url"])
