import json
import os
import time
from pathlib import Path
from xml.etree import ElementTree as ET

import pytest

from podium_actors.automation.runs.store import TraceStore
from podium_actors.formats.junit_report import Case, render_junit
from podium_actors.formats.variables import Mask
from podium_actors.ui.text import quoted
from tests.automation.runs.conftest import COUNT, trace_of
from tests.harness import eventually

LONG = "correct horse battery staple " * 9


@pytest.mark.parametrize(
    ("value", "shown", "masked"),
    [
        ("hunter2", "HUNTER2 and xhunter2x", "{{ v }} and x{{ v }}x"),
        (
            'a"b\\c&d e',
            'a\\"b\\\\c&d e a%22b%5Cc%26d+e a&quot;b\\c&amp;d e',
            "{{ v }} {{ v }} {{ v }}",
        ),
        ("pässwört", "p\\u00e4ssw\\u00f6rt p%C3%A4ssw%C3%B6rt", "{{ v }} {{ v }}"),
        ("Zoe\u0308y", "Zo\xeby", "{{ v }}"),
        ("4242424242424242", "Card 4242 4242 4242 4242.", "Card {{ v }}."),
        (LONG, quoted(LONG), '"{{ v }}…"'),
        ("sesame-street", 'holds "open sesam…"', 'holds "open {{ v }}…"'),
        ("v", "v but not every vowel", "{{ v }} but not every vowel"),
        ("isim-7", "\u0130S\u0130M-7", "{{ v }}"),
        ("abab", "ababab abab", "{{ v }}ab {{ v }}"),
        (" ", "a b", "a b"),
    ],
)
def test_a_value_is_masked_however_it_is_spelled(value, shown, masked):
    mask = Mask()
    mask.add("v", value)
    assert mask(shown) == mask(masked) == masked


def test_the_longest_value_wins_and_our_own_words_stay():
    mask = Mask()
    for name, value in {"a": "tap", "b": "tap water", "c": LONG + "1", "d": LONG + "2"}.items():
        mask.add(name, value)
    given = {"action": "tap", "texts": ["tap water tap", LONG + "2", LONG + "1"]}
    assert mask(given) == {"action": "tap", "texts": ["{{ b }} {{ a }}", "{{ d }}", "{{ c }}"]}


def test_the_store_stays_under_its_cap_and_spares_a_run_in_progress(tmp_path):
    store = TraceStore(tmp_path, max_bytes=10_000)
    store.write(tmp_path / "running" / "a.png", b"x" * 1000)
    os.utime(tmp_path / "running", (time.time() - 999,) * 2)
    for n in range(30):
        store.write(tmp_path / f"run{n:02}" / "trace.json", b"x" * 1000)
        assert sum(path.stat().st_size for path in tmp_path.glob("*/*")) <= 10_000
    kept = sorted(path.name for path in tmp_path.iterdir())
    assert len(kept) >= 9
    assert kept == [*(f"run{n}" for n in range(31 - len(kept), 30)), "running"]


def test_junit_holds_any_text():
    text = '<a b="c">]]>&\x00\x1b\ud800 مرحبا'
    case = Case(suite=text, name=text, seconds=1, verdict="failure", message=text, details=text)
    failure = ET.fromstring(render_junit("x", "2026-01-01T00:00:00", [case])).find(".//failure")
    assert failure.text == failure.get("message") == '<a b="c">]]>&\ufffd\ufffd\ufffd مرحبا'


async def test_a_batch_names_its_trace_only_when_it_fails(android, tmp_path):
    assert "trace" not in await android.ok("run_steps", steps=[COUNT])
    (path,) = await eventually(lambda: list(tmp_path.glob("state/runs/*/trace.json")))
    assert json.loads(path.read_bytes())["status"] == "passed"

    android.device.show("login")
    secret = {"action": "type", "id": "password", "text": "hunter2"}
    missing = {"action": "tapText", "text": "Sign on", "timeoutMs": 500}
    result, _ = await android.call("run_steps", steps=[secret, missing])
    (track,) = trace_of(result)["tracks"]
    assert track["failure"]["candidates"][0]["label"] == "Sign in"
    assert {event["type"] for event in track["events"]} == {"step", "logs", "screenshot"}
    assert Path(result["screenshot"]).parent == Path(result["trace"]).parent
    assert "hunter2" not in Path(result["trace"]).read_text("utf-8")


async def test_the_logs_of_a_failure_hold_the_crash(android):
    steps = [{"tap": "Crash"}, {"expect": "Welcome", "timeout": 0.3}]
    result, _ = await android.call("run_steps", steps=steps)
    (logs,) = (e for e in trace_of(result)["tracks"][0]["events"] if e["type"] == "logs")
    assert any("FATAL EXCEPTION" in line for line in logs["lines"])


async def test_reports_that_cannot_be_written_do_not_cost_the_answer(android, tmp_path):
    (tmp_path / "state").mkdir(exist_ok=True)
    (tmp_path / "state" / "runs").write_text("in the way")
    (mine := tmp_path / "pom.xml").write_text("<project/>")
    call = {"udids": [android.device.id], "steps": [COUNT], "junit": str(mine)}
    result = await android.server.ok("run_matrix", **call)
    assert "No JUnit report" in result["warnings"][0]
    assert mine.read_text() == "<project/>"
    assert ("trace" in result, android.hits) == (False, ["count"])
