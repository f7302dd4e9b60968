"""Running the stand-in Mac's programs as a client would."""

import contextlib
import json
import os
import socket
import subprocess
import time

from tests import needs


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(condition, seconds=5):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.01)


def _options(sandbox, env):
    return {"env": os.environ | sandbox.env | (env or {}), "cwd": sandbox.home, "encoding": "utf-8"}


def run(sandbox, name, *args, stdin="", env=None):
    argv = [sandbox.bin / name, *map(str, args)]
    options = _options(sandbox, env)
    return subprocess.run(argv, input=stdin, capture_output=True, check=False, **options)


@contextlib.contextmanager
def running(sandbox, name, *args, env=None):
    argv, pipe = [sandbox.bin / name, *map(str, args)], subprocess.PIPE
    options = _options(sandbox, env)
    with subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=pipe, stderr=pipe, **options) as p:
        try:
            yield p
        finally:
            p.kill()


def line_with(stream, text):
    return next(line for line in stream if text in line)


def played_seconds(path):
    """How long a video lasts, once all of it has been decoded without complaint."""
    entries = "format=duration:stream=nb_frames,nb_read_frames"
    argv = [needs.program("ffprobe"), "-v", "error", "-count_frames", "-of", "json"]
    probe = subprocess.run([*argv, "-show_entries", entries, path], capture_output=True, check=True)
    report = json.loads(probe.stdout)
    assert probe.stderr == b""
    assert report["streams"][0]["nb_read_frames"] == report["streams"][0]["nb_frames"]
    return float(report["format"]["duration"])
