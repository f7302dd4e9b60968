"""Every call that the migration guide names can be made, and it leaves out no tool."""

import re
from pathlib import Path

import pytest

from podium_actors.tools.catalogue import TOOLS
from podium_actors.tools.schema import input_schema
from tests import needs

GUIDE = (Path(__file__).parents[1] / "docs" / "migrating.md").read_text("utf-8")
# A server is a heading; a row is its tool, then our calls as `tool(argument, argument=value)`.
ROWS = {
    section.partition("\n")[0]: dict(re.findall(r"^\| `(\w+)` \|([^|]*)\|", section, re.MULTILINE))
    for section in GUIDE.split("\n## ")[1:]
}
# Where each server's tools are listed: its spec, and the headings over those tables.
SPECS = {
    "mobile-simulator-emulator-mcp": ("device-conditions.md", "## Devices", "## WebDriverAgent"),
    "device-devtools-mcp": ("snapshots-and-flows.md", "## The 21 tools", "## Snapshot and uids"),
}


@pytest.mark.parametrize("server", ROWS)
def test_each_named_tool_argument_and_value_exists(server):
    assert ROWS[server]
    for theirs, cell in ROWS[server].items():
        calls = re.findall(r"`(\w+)\(([^)]*)\)`", cell)
        assert calls, theirs
        assert len(calls) * 2 == cell.count("`"), theirs
        for tool, arguments in calls:
            properties = input_schema(TOOLS[tool].arguments)["properties"]
            for name, value in re.findall(r"(\w+)(?:=([^,]+))?", arguments):
                assert name in properties, (tool, name)
                assert not value or value in properties[name]["enum"], (tool, name, value)


@pytest.mark.parametrize("server", SPECS)
def test_no_tool_is_left_out(server):
    file, first, after = SPECS[server]
    tables = needs.shared(f"spec/{file}").read_text("utf-8").partition(first)[2].partition(after)[0]
    tables = re.sub(r"\| Orientation \|.*?\n\n", "", tables, flags=re.DOTALL)
    theirs = set(re.findall(r"^\| `([a-z_]+)`", tables, re.MULTILINE))
    assert len(theirs) >= 21
    assert theirs - set(ROWS[server]) == set()


def test_all_42_of_mobile_automator_are_there():
    table = needs.shared("spec/record-replay.md").read_text("utf-8").partition("\n## Recording")[0]
    cells = " ".join(re.findall(r"^\| (`[^|]*)\|", table, re.MULTILINE))
    assert set(re.findall(r"`(\w+)`", cells)) <= set(ROWS["mobile-automator-mcp"])
    assert len(ROWS["mobile-automator-mcp"]) == 42
