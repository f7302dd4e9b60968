"""Runs the real command, as a user's shell would."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.harness import SERVER, environment

posix = pytest.mark.skipif(sys.platform == "win32", reason="the daemon needs Unix sockets")


def until(condition, timeout=30):
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.02)
    return result


def hits(phone):
    return [touch.id or touch.label for touch in phone.journal.touches]


class Shell:
    def __init__(self, env, folder):
        self.env = env
        self.folder = folder

    def start(self, *words, cwd=None, env=None, **streams):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*SERVER, *map(str, words)],
            cwd=cwd or self.folder,
            env={**self.env, **(env or {})},
            encoding="utf-8",
            **(pipes | streams),
        )

    def run(self, *words, code=0, stdin="", **options):
        process = self.start(*words, **options)
        process.out, process.err = process.communicate(stdin, timeout=90)
        assert process.returncode == code, (process.out, process.err)
        assert "Traceback" not in process.err
        return process

    def json(self, *words, **options):
        return json.loads(self.run("--json", *words, **options).out)

    def on_a_terminal(self, *words):
        import pty  # noqa: PLC0415 - not on Windows

        ours, theirs = pty.openpty()
        with self.start(*words, stdout=theirs, stderr=theirs, env={"TERM": "xterm"}):
            os.close(theirs)
            shown = b""
            with suppress(OSError):  # how Linux says that the other side has closed
                while chunk := os.read(ours, 65536):
                    shown += chunk
        os.close(ours)
        return shown.decode().replace("\r\n", "\n")

    @property
    def sockets(self):
        return sorted(Path(self.env["XDG_RUNTIME_DIR"]).glob("*/*.sock"))

    def pid(self, **options):
        return self.json("call", "server_status", **options)["pid"]


@contextmanager
def shell_of(sandbox_env, folder):
    with tempfile.TemporaryDirectory(prefix="pa") as runtime:  # a socket's path must be short
        env = environment(sandbox_env, folder / "state", XDG_RUNTIME_DIR=runtime, PYTHONUTF8="1")
        shell = Shell(env, folder)
        try:
            yield shell
        finally:
            shell.start("daemon", "stop").communicate()
