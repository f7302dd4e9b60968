import itertools
import sys

import pytest

from tests.limits.caps import caps
from tests.limits.table import PAGE, page

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="the caps are Linux's")


def test_the_table_is_current():
    assert PAGE.read_text("utf-8") == page(), "run: make docs"


@on_linux
def test_the_cap_on_memory_bites():
    with caps(memory=2**26), pytest.raises(MemoryError):
        bytearray(2**28)


@on_linux
def test_the_cap_on_time_bites():
    with pytest.raises(TimeoutError), caps(cpu_s=0.05):
        any(number < 0 for number in itertools.count())
