import json

import pytest
from PIL import Image

from podium_actors.errors import PodiumError
from podium_actors.frontends.cli import main
from podium_actors.frontends.dashboard.traces import load_trace
from tests.over_http.traces import two_device_trace


def stored(folder, content=None):
    folder.mkdir(parents=True)
    (folder / "trace.json").write_bytes(content or json.dumps(two_device_trace()).encode())
    return folder


def test_the_command_exports_the_newest_trace(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("PODIUM_STATE_DIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert main(["trace"]) == 2
    assert "holds no trace" in capsys.readouterr().err
    trace = stored(tmp_path / "runs" / "monday") / "trace.json"
    assert main(["trace"]) == 0
    assert "out of memory" in (tmp_path / "monday.html").read_text("utf-8")
    assert main(["trace", str(trace), "-o", str(trace)]) == 2
    assert json.loads(trace.read_text()) == two_device_trace()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_trace_saved_by_an_editor_is_read(tmp_path, encoding):
    folder = stored(tmp_path / "run", json.dumps(two_device_trace()).encode(encoding))
    assert len(load_trace(folder)["tracks"]) == 2


@pytest.mark.parametrize(
    ("content", "told"),
    [
        (b'{"version": 1', "not a trace"),
        (b"\xff\xd8\xff", "not a trace"),
        pytest.param(b"[" * 100_000, "not a trace", id="deep"),
        (b'{"version": 1, "name": "a package"}', "not a trace"),
        (b'{"version": 2, "producer": "podium-actors 9"}', "format version 2"),
    ],
)
def test_other_files_are_refused(tmp_path, content, told):
    with pytest.raises(PodiumError, match=told):
        load_trace(stored(tmp_path / "run", content))


def test_only_pictures_beside_the_trace_are_taken(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "outside.png")
    assert load_trace(stored(tmp_path / "run"))["pictures"] == {}


async def test_the_server_lists_and_opens_only_its_own_traces(web, tmp_path):
    stored(tmp_path / "state" / "runs" / "good")
    stored(tmp_path / "state" / "runs" / "torn", b"{")
    stored(tmp_path / "state" / "elsewhere")
    _, listed = await web.send("/api/traces")
    assert [(run["id"], run["devices"]) for run in listed["traces"]] == [("good", 2)]
    for name, status in {"good": 200, "torn": 400, "gone": 404, "../elsewhere": 404}.items():
        assert (await web.send(f"/api/trace?id={name}"))[0] == status
