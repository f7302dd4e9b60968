"""Each limit is declared on the test that holds it, and docs/limits.md is written from those.

python -m tests.limits.table
"""

import importlib
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs" / "limits.md"
AREAS = (
    "Calls",
    "Screens",
    "Devices",
    "Logs and builds",
    "Flows and runs",
    "Inside the app",
    "Traffic",
    "Other ways in",
    "Lab",
)
CPU_CAP_S = 60
MEMORY_CAP = 2**30
_HEAD = f"""# Limits

Every limit of size, nesting and rate. [Deadlines](usage.md#turns-and-deadlines) are apart. "Usual"
is our estimate of a large ordinary case. "Refused" is an error that names the cause, and "counted"
means that the result says how many were left out.

Each row has a test, run on Linux with at most
{CPU_CAP_S} s of processor time and {MEMORY_CAP // 2**30} GiB of new memory. Where the limit itself
would not fit in that, as with a HAR file or the lab's files, the test lowers it.

| Area | What | Limit | Usual | Past the limit |
|---|---|---|---|---|
"""
_ROWS = set()


@dataclass(frozen=True)
class Row:
    area: str
    what: str
    most: float
    usual: float
    unit: str
    past: str

    def __str__(self):
        amounts = (_amount(number, self.unit) for number in (self.most, self.usual))
        return f"| {' | '.join((self.area, self.what, *amounts, self.past))} |\n"


def limit(area, what, most, unit="", *, usual, past="Refused"):
    """Declares a row, and caps the test. `most` is the product's own constant."""
    assert area in AREAS
    assert usual < most, f"{what}: the limit is not above what users bring"
    _ROWS.add(Row(area, what, most, usual, unit, past))
    return pytest.mark.usefixtures("capped")


def _amount(number, unit):
    if unit == "bytes":
        for name, size in (("GiB", 2**30), ("MiB", 2**20), ("KiB", 2**10)):
            if number >= size and number % size == 0:
                return f"{number // size:,} {name}"
        for name, size in (("MB", 10**6), ("KB", 10**3)):
            if number >= size and number % size == 0:
                return f"{number // size:,} {name}"
    return f"{number:,.10g} {unit}".strip()


def page():
    for path in sorted(ROOT.glob("tests/**/test_*.py")):
        if "tests.limits.table" in path.read_text("utf-8"):
            importlib.import_module(".".join(path.relative_to(ROOT).with_suffix("").parts))
    rows = sorted(_ROWS, key=lambda row: (AREAS.index(row.area), row.what))
    return _HEAD + "".join(map(str, rows))


if __name__ == "__main__":
    # The tests register with the module of that name, which this one is not.
    PAGE.write_text(importlib.import_module("tests.limits.table").page(), "utf-8", newline="\n")
