"""What a dry run says: of mistakes, of what needs Maestro, and of real projects' flows."""

import os
from pathlib import Path

import pytest

from podium_actors.automation.flow.maestro.compiler import compile_text
from podium_actors.automation.flow.maestro.table import COMMANDS, render_table
from podium_actors.errors import PodiumError
from podium_actors.formats.user_yaml import load_document
from podium_actors.settings import Settings
from tests import needs
from tests.flows.writing import fails, flow, write

SETTINGS = Settings.load({})


def refusal(text, folder=None):
    with pytest.raises(PodiumError) as caught:
        compile_text(text, SETTINGS, folder)
    return caught.value


@pytest.mark.parametrize(
    ("commands", "line", "fix"),
    [
        ("- back\n- tapon: A", 4, "Did you mean tapOn?"),
        ("- asertVisible: A", 3, "Did you mean assertVisible?"),
        ("- tapOn A", 3, '"tapOn: ..."'),
        ("- tapOn:A", 3, '"tapOn: ..."'),
        ("- tapOn:\n  id: a", 4, "Indent it further than tapOn"),
        ("- tapOn: A\n  back:", 4, 'Begin it with "- "'),
        ("- tapOn:\n\tid: a", 4, "spaces"),
        ("- tapOn:\n    id: a\n    below:\n      txt: b", 6, "Did you mean text?"),
        ("- tapOn:\n    id: a\n    index: first", 5, "whole number"),
        ("- tapOn:\n    id: a\n    id: b", 5, "already given on line 4"),
        ("- tapOn:\n    id: a\n    when: {visible: b}", 5, "runFlow"),
        ("- tapOn:\n    id: a\n    timeout: 5", 5, "extendedWaitUntil"),
        ("- tapOn", 3, "needs text, id"),
        ("- back\n- assertVisible: Total: 3", 4, "quotes"),
        ('- back\n- tapOn: "A\n- back', 4, "Close the quotation"),
        ('- tapOn: "\\d+"', 3, "single quotes"),
        ("- tapOn: @home", 3, "quotes"),
        ("- tapOn: *star", 3, "quotes"),
        ("- inputText: {{ name }}", 3, "quotes"),
        ("- inputText: #1", 3, "text is missing"),
        ("- inputText: !!python/object/apply:os.getcwd []", 3, "tags are not read"),
        ("- inputText: a\x1b", 3, "U+001B"),
        ("- pressKey: Entr", 3, "Enter"),
        ("- tapOn: {point: '50%,120%'}", 3, "100%"),
        ("- swipe: {start: '1,1'}", 3, "start and end"),
        ("- swipe: UP", 3, "keys indented"),
        ("- runFlow: {when: {visibel: A}, commands: []}", 3, "Did you mean visible?"),
        ("- repeat:\n    times: 2\n    commands:\n      - back\n      - bakc", 7, "back"),
        ("- repeat: {times: 2, commands: back}", 3, "should be a list"),
        ("- runFlow: nowhere.yaml", 3, "no file nowhere.yaml"),
        ("- back\n---\n- back", 5, "Remove the ---"),
        ("tapOn: A", 3, 'begin each command with "- "'),
    ],
)
def test_a_mistake_comes_with_its_line_and_fix(commands, line, fix):
    error = refusal(f"appId: a.b\n---\n{commands}\n")
    assert error.message.startswith(f"yaml:{line}: ")
    assert fix in f"{error.message} {error.remediation}"


def test_mistakes_in_the_header():
    assert refusal("appid: a\n---\n- back").remediation == "Did you mean appId?"
    assert "appId" in refusal("- launchApp").remediation
    assert "yaml:3: header.env.A" in refusal("appId: a\nenv:\n  A:\n---\n- back").message


async def test_a_mistake_in_an_include_stops_the_flow_before_its_first_step(android, tmp_path):
    write(tmp_path, {"part.yaml": flow("- back\n- tapOn: [")})
    error = await fails(android, f"- tapOn: Count\n- runFlow: {tmp_path}/part.yaml")
    assert error["message"].startswith(f"{tmp_path / 'part.yaml'}:")
    assert android.hits == []


def test_cycles_and_bombs_are_refused(tmp_path):
    doubling = {f"d{n}.yaml": flow(f"- runFlow: d{n + 1}.yaml\n" * 2) for n in range(20)}
    circle = {"a.yaml": flow("- runFlow: b.yaml"), "b.yaml": flow("- retry: {file: ./a.yaml}")}
    write(tmp_path, {**doubling, "d20.yaml": flow("- back"), **circle})
    assert "a.yaml > b.yaml > a.yaml" in refusal("- runFlow: a.yaml", tmp_path).message
    assert "5,000 commands" in refusal("- runFlow: d0.yaml", tmp_path).message
    aliases = "".join(f"k{n + 1}: &k{n + 1} [{f'*k{n},' * 9}]\n" for n in range(30))
    assert "aliases" in refusal(f"k0: &k0 lol\n{aliases}---\n- back").message
    wide = "- tapOn: {containsDescendants: [" + "A," * 40 + "]}"
    assert "32 selectors" in refusal(wide).message
    write(tmp_path, {"d20.yaml": flow("- inputText: *t\n" * 300, f"t: &t {'x' * 9000}\n")})
    assert "characters" in refusal("- runFlow: d17.yaml", tmp_path).message
    assert "no finished anchor" in refusal("- &a [*a]").message
    assert "nest" in refusal("[" * 100_000).message
    stacked = "".join(f"k{n + 1}: &k{n + 1} [*k{n}]\n" for n in range(100))
    assert "deep" in refusal(f"k0: &k0 lol\n{stacked}---\n- back").message


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
async def test_what_is_no_flow_file(server, tmp_path):
    os.mkfifo(tmp_path / "pipe.yaml")
    (tmp_path / "big.yaml").write_bytes(b"#" * 1_000_001)
    (tmp_path / "latin.yaml").write_bytes(b"- back\n- tapOn: caf\xe9")
    names = ["pipe.yaml", "big.yaml", "latin.yaml", "none.yaml"]
    done, _ = await server.call("run_flow", files=[str(tmp_path / n) for n in names], dryRun=True)
    said = ("not a file", "larger than", ":2: this is not UTF-8", "Cannot read")
    assert all(what in row["error"] for what, row in zip(said, done["flows"], strict=True))


def test_anchors_merges_and_scalars():
    text = "base: &b {id: a, n: 1}\nuse: {<<: *b, n: 2.5}\nwords: [No, 0123, '1', True, ~]"
    loaded = load_document(text, "t")
    assert (loaded["use"], loaded["words"]) == (
        {"id": "a", "n": 2.5},
        ["No", "0123", "1", True, None],
    )


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("- assertWithAI: It is", "assertWithAI"),
        ("- teleportUser: 3", "teleportUser"),
        ("- tapOn: {below: {css: a.b}}", "css"),
        ("- openLink: {link: 'a://b', autoVerify: true}", "autoVerify"),
        ("- launchApp: {permissions: {location: inuse}}", "inuse"),
        ("- launchApp: {arguments: {'${KEY}': 1}}", "argument's name"),
        ("- evalScript: ${http.get(URL)}", "http"),
        ("- repeat: {commands: [inputText: '${faker.name().firstName()}']}", "faker"),
    ],
)
async def test_what_needs_maestro_is_named(server, command, named):
    (row,) = (await server.ok("run_flow", yaml=flow(command), dryRun=True))["flows"]
    assert row["native"] is False
    assert named in row["reason"]
    assert "(yaml:3)" in row["reason"]


async def test_a_dry_run_touches_no_device_and_pages(android, server, tmp_path):
    write(tmp_path / "w", {f"{n:03}.yaml": flow("- tapOn: Count") for n in range(250)})
    page = await android.ok("run_flow", dir=str(tmp_path / "w"), dryRun=True)
    rows = page["flows"]
    while "nextCursor" in page:
        page = await server.ok("run_flow", cursor=page["nextCursor"])
        rows += page["flows"]
    assert rows == [{"path": str(tmp_path / f"w/{n:03}.yaml"), "native": True} for n in range(250)]
    assert (android.hits, android.device.journal.reads) == ([], {})


async def test_the_flows_of_real_projects(server):
    paths = sorted(needs.shared("samples/maestro-flows").rglob("*.yaml"))
    page, _ = await server.call("run_flow", files=list(map(str, paths)), dryRun=True)
    rows = page["flows"]
    while "nextCursor" in page:
        page, _ = await server.call("run_flow", cursor=page["nextCursor"])
        rows += page["flows"]
    errors = [row["error"] for row in rows if "error" in row]
    assert (len(rows), len(errors), sum(row["native"] for row in rows)) == (49, 6, 43)
    assert all("there is no file" in error for error in errors)


async def test_the_cheat_sheet_is_a_flow_that_names_every_command(server):
    sheet = (await server.answer("cheat_sheet")).text
    assert compile_text(sheet, SETTINGS).native
    assert [name for name in COMMANDS if name not in sheet] == []


def test_the_table_in_the_docs_is_current():
    assert render_table() in (Path(__file__).parents[2] / "docs/flows.md").read_text("utf-8")
