import os
import select
import shlex
import subprocess
from pathlib import Path

import pytest

from podium_actors.frontends import cli
from tests import needs
from tests.command_line.shell import posix, until
from tests.harness import SERVER


@pytest.mark.parametrize(
    ("line", "wanted"),
    [
        ("sna", ["snapshot"]),
        ("--sandbox 2 -d x sna", ["snapshot"]),
        ("tap Count --do", ["--double"]),
        ("logs --level w", ["warning", "warn"]),
        ("flow s", ["save", "show"]),
        ("rive check d", ["drift"]),
        ("init rive-e2e --sr", ["--src"]),
        ("call tap_o", ["tap_on"]),
        ("call swipe udid=a dir", ["direction="]),
        ("settings appearance=d", ["appearance=dark"]),
        ("screenshot a", []),
        ("nonsense a", []),
    ],
)
def test_candidates(line, wanted, capsys):
    assert cli.main(["__complete", *line.split()]) == 0
    assert capsys.readouterr().out.split() == wanted


@pytest.fixture
def home(tmp_path):
    """The environment of a shell with the command on its PATH."""
    command = tmp_path / "podium-actors"
    command.write_text(f'#!/bin/sh\nexec {shlex.join(SERVER)} "$@"\n')
    command.chmod(0o755)
    (tmp_path / "picture.png").touch()
    path = f"{tmp_path}{os.pathsep}{os.environ['PATH']}"
    return {"PATH": path, "HOME": str(tmp_path), "TERM": "xterm", "XDG_RUNTIME_DIR": str(tmp_path)}


@posix
@pytest.mark.parametrize(
    ("shell", "flags", "first"),
    [("bash", ["--norc"], ":"), ("zsh", ["-f"], "autoload -U compinit; compinit -u")],
)
def test_a_real_shell_completes_on_tab(home, shell, flags, first):
    import pty  # noqa: PLC0415 - not on Windows

    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    command, shown = [needs.program(shell), *flags, "-i"], bytearray()
    process = subprocess.Popen(
        command, env=home, cwd=home["HOME"], start_new_session=True, **streams
    )

    def enter(keys, wanted):
        os.write(ours, keys.encode())

        def arrived():
            while select.select([ours], [], [], 0)[0]:
                shown.extend(os.read(ours, 65536))
            return wanted.encode() in shown

        until(arrived)

    try:
        enter(f'{first}; eval "$(podium-actors completion {shell})"; PS1=rea\\dy\n', "ready")
        # Ctrl-A, then a command that prints the completed words.
        enter(
            "podium-actors ca\tswipe dir\tl\t\x01printf '<%s>' \n", "<call><swipe><direction=left>"
        )
        enter("podium-actors screenshot pic\t\x01printf '<%s>' \n", "<screenshot><picture.png>")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)


@posix
def test_fish_completes(home):
    asks = ("call swipe direction=l", "screenshot pic", "sna")
    script = "podium-actors completion fish | source; " + "; ".join(
        f"complete -C 'podium-actors {ask}'" for ask in asks
    )
    command = [needs.program("fish"), "--no-config", "-c", script]
    said = subprocess.check_output(command, env=home, cwd=Path(home["HOME"]), text=True)
    assert said.split() == ["direction=left", "picture.png", "snapshot"]
