import json
import os
from pathlib import Path

import pytest
from PIL import Image

from podium_actors.errors import PodiumError
from podium_actors.formats import user_text
from podium_actors.frontends import cli
from podium_actors.frontends.daemon.client import MAX_REQUEST_BYTES, Connection
from podium_actors.frontends.dashboard import traces
from podium_actors.frontends.dashboard.routes import MAX_RIVE_BYTES
from podium_actors.frontends.installing import files
from podium_actors.frontends.terminal.verb import json_in
from podium_actors.tools.glance import MAX_ELEMENTS, for_watching
from tests.command_line.shell import posix, shell_of
from tests.harness import InProcess
from tests.limits.table import limit
from tests.over_http.conftest import web  # noqa: F401 - a fixture
from tests.over_http.traces import two_device_trace
from tests.ui.screens import dump, node, window

AREA = "Other ways in"


def padded(path, document, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(json.dumps(document).encode().ljust(size))
    return path


@limit(AREA, "A command's `@FILE` or stdin", user_text.MAX_BYTES, "bytes", usual=20_000)
def test_what_a_command_reads(tmp_path):
    assert json_in(f"@{padded(tmp_path / 'steps', [1], user_text.MAX_BYTES)}") == [1]
    with pytest.raises(PodiumError, match="larger than"):
        json_in(f"@{padded(tmp_path / 'steps', [1], user_text.MAX_BYTES + 1)}")


@posix
@limit(AREA, "One command's call to the daemon", MAX_REQUEST_BYTES, "bytes", usual=20_000)
def test_a_call_to_the_daemon(sandbox, tmp_path):
    def request(size):
        empty = {"tool": "view:tools", "arguments": {"a": ""}}
        return {**empty, "arguments": {"a": "x" * (size - len(json.dumps(empty)) - 1)}}

    with shell_of(sandbox.env, tmp_path) as shell:
        shell.run("tools")
        connection = Connection(str(shell.sockets[0]))
        with pytest.raises(PodiumError, match="at most 16 MiB"):
            connection.ask(request(MAX_REQUEST_BYTES + 1), print)
        assert connection.ask(request(MAX_REQUEST_BYTES), print)["status"] == "ok"
        connection.close()


# Only the option is read: the benchmark and the chaos run are what start many phones.
@limit(AREA, "Stand-ins of each platform", cli.MAX_SANDBOX_PHONES, "phones", usual=64)
def test_stand_ins(capsys):
    assert cli._parse(["--sandbox", str(cli.MAX_SANDBOX_PHONES)]).sandbox == cli.MAX_SANDBOX_PHONES  # noqa: SLF001
    with pytest.raises(SystemExit):
        cli.main(["--sandbox", str(cli.MAX_SANDBOX_PHONES + 1)])
    assert f"from 1 to {cli.MAX_SANDBOX_PHONES}" in capsys.readouterr().err


# Patched, because an edit at the real limit takes several seconds.
@limit(AREA, "A client's file that `install` edits", files.MAX_BYTES, "bytes", usual=2 * 2**20)
def test_a_clients_file(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(files, "MAX_BYTES", 2**20)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path))
    for extra, code in ((0, 0), (1, 2)):
        path = padded(tmp_path / ".claude.json", {"pasted": "x\n" * 300_000}, 2**20 + extra)
        assert cli.main(["install", "claude-code"]) == code
        assert ("podium-actors" in path.read_text()) == (not code)
    assert "at most 1 MiB" in capsys.readouterr().err


@limit(AREA, "A trace to show or export", traces.MAX_BYTES, "bytes", usual=5 * 2**20)
def test_a_trace(tmp_path):
    path = padded(tmp_path / "trace.json", two_device_trace(), traces.MAX_BYTES)
    assert len(traces.load_trace(path)["tracks"]) == 2
    os.truncate(path, traces.MAX_BYTES + 1)
    with pytest.raises(PodiumError, match="at most 128 MiB"):
        traces.load_trace(path)
    path.unlink()


@limit(
    AREA,
    "Screenshots in a trace to show or export",
    traces.MAX_PICTURES,
    usual=30,
    past="The later ones are shown as missing",
)
def test_a_traces_pictures(tmp_path):
    trace, names = two_device_trace(), [f"{n}.png" for n in range(traces.MAX_PICTURES + 1)]
    trace["tracks"][0]["events"] = [{"type": "screenshot", "atMs": 0, "file": n} for n in names]
    for name in names:
        Image.new("RGB", (4, 4)).save(tmp_path / name)
    loaded = traces.load_trace(padded(tmp_path / "trace.json", trace, 0))
    assert list(loaded["pictures"]) == names[:-1]


@limit(
    AREA,
    "Traces that the dashboard lists",
    traces.LISTED,
    usual=20,
    past="The oldest are left out; `trace PATH` exports any",
)
def test_listed_traces(tmp_path):
    for number in range(traces.LISTED + 1):
        path = padded(Path(tmp_path, str(number), "trace.json"), two_device_trace(), 0)
        os.utime(path, (number, number))
    listed = [int(run["id"]) for run in traces.newest_traces(tmp_path)]
    assert listed == list(range(traces.LISTED, 0, -1))


@limit(AREA, "Outlines on one device in the dashboard", MAX_ELEMENTS, usual=100, past="Not drawn")
async def test_outlines(android, server):
    rows = [node(text=str(n), box=(0, n, 99, n + 1)) for n in range(MAX_ELEMENTS + 1)]
    android.device.show_dump(dump(window(*rows)))
    seen = await InProcess(for_watching(server.services)).ok("glance", udid=android.device.id)
    assert [row[2] for row in seen["elements"]] == list(map(str, range(MAX_ELEMENTS)))


@limit(AREA, "A `.riv` file dropped on the dashboard", MAX_RIVE_BYTES, "bytes", usual=5 * 2**20)
async def test_a_dropped_file(web):  # noqa: F811
    status, answer = await web.send("/api/rive", b"x" * MAX_RIVE_BYTES)
    assert (status, "Rive" in answer["error"]["message"]) == (400, True)  # it was read
    async with web.socket(
        f"POST /api/rive HTTP/1.1\r\nHost: 127.0.0.1:{web.port}\r\n"
        f"Content-Length: {MAX_RIVE_BYTES + 1}\r\n\r\n".encode()
    ) as (reader, _):
        assert b" 413 " in await reader.readline()
