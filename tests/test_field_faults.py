"""Each fault that was met in the field has a test that bears its number."""

import re
from pathlib import Path

FAULTS = range(1, 24)


def test_none_has_lost_its_test():
    code = "".join(path.read_text("utf-8") for path in Path(__file__).parent.rglob("test_*.py"))
    names = "".join(re.findall(r"def test(_\w+)", code))
    assert [number for number in FAULTS if f"_f{number}_" not in names] == []
