import gzip
import io
import json
import random
import re
import subprocess
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.rive import wire
from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.inventory import MAX_NESTED, MAX_NESTING
from podium_actors.formats.rive.reader import MAX_ELEMENTS, MAX_NAME_BYTES, read_rive
from podium_actors.formats.rive.report import render_rive_report
from tests import needs
from tests.fuzz.mutations import mutated
from tests.limits.table import limit
from tests.rive.files import SWOLLEN, TRIGGER, artboard, game, riv, thing, varuint, view_model


def sample_paths():
    return sorted(needs.shared("samples/rive").glob("*.riv"))


def test_the_samples_match_their_published_counts():
    table = needs.shared("samples/SOURCES-rive.md").read_text("utf-8")
    rows = re.findall(r"^\| (\w+\.riv) \| \d+ \| ([\d.]+) \|(.*)\| \w+ \|$", table, re.MULTILINE)
    assert len(rows) == 13
    for name, version, numbers in rows:
        inventory = read_rive(needs.shared(f"samples/rive/{name}").read_bytes())
        counts = list(inventory.counts.values())
        counts.insert(5, sum(bool(run.name) for run in inventory.of("textRun")))
        assert counts == [int(number) for number in re.findall(r"\d+", numbers)], name
        assert inventory.version == version


@pytest.mark.parametrize("whose", ["ours", "samples"])
def test_every_name_is_what_rives_runtime_reports(whose, tmp_path):
    own = tmp_path / "game.riv"
    own.write_bytes(game({"勝つ": TRIGGER, "a/b": 56}, second_machine={"on": 59}))
    paths = [own] if whose == "ours" else sample_paths()
    script, runtime = (
        Path(__file__).with_name("runtime.mjs"),
        needs.npm("@rive-app/canvas-advanced"),
    )
    done = subprocess.run(
        [needs.program("node"), script, runtime, "names", *paths], capture_output=True, check=True
    )
    reported = json.loads(done.stdout)
    for path in paths:
        ours = [
            [e.kind, e.type, *e.scope, e.name]
            for e in read_rive(path.read_bytes()).elements
            if e.kind not in ("asset", "nestedArtboard")
        ]
        theirs = [row for row in reported[str(path)] if row[-1] != "Auto Generated State Machine"]
        assert sorted(ours) == sorted(theirs), path.name


def test_a_newer_editors_keys_and_types_are_skipped_through_the_table_of_contents():
    listed = {5000: 0, 5001: 1, 5002: 2, 5003: 3, 5004: 1, 4: 0}  # wrong about key 4, as files are
    novel = {5000: 2**40, 5001: "\0\0", 5002: 1.5, 5003: 2.5, 5004: "x" * 300}
    data = riv(
        view_model("Model") + thing(4000, {557: "future"}),
        thing(1, {**novel, 4: "Board"}),
        thing(4001, novel),
        thing(128, {4: "after"}),
        listed=listed,
    )
    assert [(e.type, e.path) for e in read_rive(data).elements] == [
        ("viewModel", "Model"),
        ("unknown", "Model/future"),
        ("artboard", "Board"),
        ("event", "Board/after"),
    ]


def zipped(name):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as members:
        members.writestr(name, "{}")
    return archive.getvalue()


LOTTIE = '{"v": "5.7.4", "fr": 30, "layers": []}'
REFUSED = {
    "empty": b"",
    "Lottie animation": LOTTIE.encode(),
    "a Lottie": LOTTIE.encode("utf-16"),
    "Lottie": LOTTIE.encode("utf-8-sig"),
    "dotLottie": zipped("manifest.json"),
    "ZIP": zipped("a.riv"),
    "gzip": gzip.compress(game()),
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\r\noid sha256:0\r\n",
    "HTML page": b"\n<!DOCTYPE html><p>Sign in",
    "format 6": riv(artboard("A"), major=6),
    "format 8": riv(artboard("A"), major=8),
    "does not begin with RIVE": b"\x89PNG",
    "within its header": b"RIVE\x07",
    "before its first artboard": riv(),
    "ends within the object": riv(artboard("A"), varuint(106), varuint(212), varuint(2**62)),
    "property 5000": riv(artboard("A"), thing(2, {5000: 1})),
    "does not end": riv(artboard("A"), b"\xff" * 20),
    "before any artboard": riv(thing(53)),
    "before any state machine": riv(artboard("A"), thing(TRIGGER)),
    "over 1,024 bytes": riv(artboard("A" * 1025)),
    "over 50,000 elements": riv(artboard("A"), thing(31) * 50_000),
}


@pytest.mark.parametrize("words", REFUSED)
def test_what_cannot_be_read_is_named(words):
    with pytest.raises(PodiumError, match=words) as raised:
        read_rive(REFUSED[words])
    assert raised.value.code is Code.INVALID_ARGUMENT


def outcome(data):
    try:
        return read_rive(data)
    except PodiumError as error:
        return error.message


@pytest.mark.parametrize("whose", ["ours", "samples"])
def test_a_mutated_file_gives_a_result_or_our_error_with_and_without_skipping(whose, monkeypatch):
    seeds = [game()] if whose == "ours" else [path.read_bytes() for path in sample_paths()]
    rng = random.Random(7)
    cases = [seeds[0][:end] for end in range(len(seeds[0]))]
    cases += [
        mutated(seed, rng) for seed in rng.choices([s for s in seeds if len(s) < 5000], k=2500)
    ]
    outcomes = [outcome(case) for case in cases]
    read = [result for result in outcomes if not isinstance(result, str)]
    assert 100 < len(read) < len(cases) - 100
    for inventory in read:
        assert 0 <= advise_rive(inventory).score <= 100
        render_rive_report(inventory, "a").encode()
    monkeypatch.setattr(wire, "skipper", lambda *_: re.compile(b""))
    assert [outcome(case) for case in cases] == outcomes


@pytest.mark.parametrize("shape", SWOLLEN)
def test_memory_is_linear_in_the_size(shape):
    outcome(game())  # builds the tables
    data = riv(artboard("A" * 1000), SWOLLEN[shape](50_000))
    tracemalloc.start()
    try:
        outcome(data)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 60 * len(data)


@limit("Inside the app", "Elements of a Rive file", MAX_ELEMENTS, usual=2_000)
@limit("Inside the app", "Name in a Rive file", MAX_NAME_BYTES, "bytes", usual=60)
def test_a_file_at_the_limits_is_read():
    inventory = read_rive(riv(artboard("A" * MAX_NAME_BYTES), thing(31) * (MAX_ELEMENTS - 1)))
    assert len(inventory.elements) == MAX_ELEMENTS
    assert "name of over" in outcome(riv(artboard("A" * (MAX_NAME_BYTES + 1))))
    assert "elements" in outcome(riv(artboard("A"), thing(31) * MAX_ELEMENTS))


@limit("Inside the app", "Depth of nested Rive artboards", MAX_NESTING, usual=3, past="Not listed")
def test_nesting_is_followed_to_a_depth():
    inventory = read_rive(riv(artboard("A"), thing(135, {4: "run"}), thing(92, {4: "n", 197: 0})))
    assert [way for way, _ in inventory.nested_in("A")][-1] == "/".join("n" * MAX_NESTING)


@limit("Inside the app", "Parts of nested Rive artboards", MAX_NESTED, usual=200, past="Not listed")
def test_nesting_that_loops_and_doubles_is_cut_off():
    nested = b"".join(thing(92, {4: f"n{i}", 197: 0}) for i in range(50))
    inventory = read_rive(riv(artboard("A"), thing(135, {4: "run"}), nested))
    ways = [way for way, _ in inventory.nested_in("A")]
    assert ways[0] == "n0"
    assert len(ways) < MAX_NESTED
    runs = thing(135, {4: "run"}) * (MAX_NESTED + 1)
    inventory = read_rive(riv(artboard("A"), thing(92, {4: "n", 197: 1}), artboard("B"), runs))
    assert len(list(inventory.nested_in("A"))) == MAX_NESTED
