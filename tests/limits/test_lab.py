"""The limits of what goes to another host. They are patched, since the real ones are gigabytes."""

import os
import time

import pytest

from podium_actors.errors import PodiumError
from podium_actors.frontends.cli import main
from podium_actors.tools.lab import luggage, names, needs, stock
from tests.limits.table import limit

MIB = 2**20


def packed(*paths):
    porter = luggage.Porter(None)
    return list(porter._items(needs.Needs(paths[0].parent, set(paths))).values())  # noqa: SLF001


def file_of(path, size):
    path.write_bytes(bytes(size))
    return path


@limit("Lab", "A file or an app", luggage.MAX_FILE_BYTES, "bytes", usual=500 * MIB)
def test_a_file(tmp_path, monkeypatch):
    monkeypatch.setattr(luggage, "MAX_FILE_BYTES", MIB)
    (app := tmp_path / "a.app").mkdir()
    assert all(item.digest for item in packed(file_of(app / "binary", MIB), app))
    file_of(app / "more", 1)
    for large in (app, file_of(tmp_path / "a.apk", MIB + 1)):
        with pytest.raises(PodiumError, match="too large to send"):
            packed(large)


@limit(
    "Lab",
    "A call's small files (up to 32 KiB each), together",
    luggage.MAX_SMALL_BYTES,
    "bytes",
    usual=5 * MIB,
)
def test_small_files(tmp_path, monkeypatch):
    monkeypatch.setattr(luggage, "MAX_SMALL_BYTES", 3 * luggage.SMALL_BYTES)
    files = [file_of(tmp_path / str(n), luggage.SMALL_BYTES) for n in range(3)]
    assert all(item.data for item in packed(*files))
    with pytest.raises(PodiumError, match="small files make over"):
        packed(*files, file_of(tmp_path / "more", 1))


@limit("Lab", "Files in a folder or an app", needs.MAX_WALKED, usual=10_000)
def test_a_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(needs, "MAX_WALKED", 3)
    files = [file_of(tmp_path / str(n), 1) for n in range(3)]
    assert list(needs.files_in(tmp_path)) == files
    file_of(tmp_path / "more", 1)
    with pytest.raises(PodiumError, match="too many to send"):
        list(needs.files_in(tmp_path))


@limit(
    "Lab",
    "Files that a worker keeps",
    stock.MAX_STOCK_BYTES,
    "bytes",
    usual=2 * 2**30,
    past="The oldest go, once unused for an hour",
)
def test_the_stock(tmp_path, monkeypatch):
    def left_beside(name, hours_old):
        os.utime(file_of(tmp_path / name, 10), (time.time() - 3600 * hours_old,) * 2)
        stock.Stock(tmp_path, None)._make_room()  # noqa: SLF001
        return "".join(sorted(path.name for path in tmp_path.iterdir()))

    monkeypatch.setattr(stock, "MAX_STOCK_BYTES", 20)
    found = [left_beside(*each) for each in zip("abcde", (3, 2, 0, 0, 0), strict=True)]
    assert found == ["a", "ab", "bc", "cd", "cde"]


@limit("Lab", "A worker's name", names.MAX_NAME, "characters", usual=20)
def test_a_name(capsys):
    longest = "a" * names.MAX_NAME
    assert names.split(f"{longest}/phone") == (longest, "phone")
    assert main(["worker", "--name", f"{longest}a"]) == 2
    assert "cannot be a worker's name" in capsys.readouterr().err
