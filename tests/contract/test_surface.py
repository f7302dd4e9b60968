"""What was released keeps working. `python -m tests.contract.surface` records additions."""

from typing import Literal

import pytest
from pydantic import Field, create_model

from tests.contract import surface
from tests.contract.surface import (
    breaks,
    collected,
    current,
    released,
    schema_facts,
    signature_facts,
)

FIELDS = {"udid": (str, ...), "side": (Literal["a", "b"], "a"), "count": (int, Field(1, le=9))}


async def test_nothing_that_was_released_is_broken():
    assert breaks(released(), await current()) == []


def arguments(**changes):
    fields = {name: field for name, field in {**FIELDS, **changes}.items() if field}
    return collected(schema_facts("t", create_model("T", **fields).model_json_schema(), given=True))


@pytest.mark.parametrize(
    ("change", "found"),
    [
        ({"extra": (int, 0)}, []),
        ({"udid": (str | None, None)}, []),
        ({"side": (Literal["a", "b", "c"], "a")}, []),
        ({"side": (str, "a")}, []),
        ({"count": (float, Field(1, le=99))}, []),
        ({"side": None}, ["t.side is gone"]),
        ({"extra": (int, ...)}, ["t.extra is now needed"]),
        ({"udid": (int, ...)}, ["t.udid lost: string"]),
        ({"side": (Literal["a", "c"], "a")}, ['t.side lost: is "b"']),
        ({"udid": (Literal["a", "b"], ...)}, ["t.udid now takes only some values"]),
        ({"udid": (Literal["a"], ...)}, ["t.udid now takes only some values"]),
        ({"side": (Literal["a"], "a")}, ['t.side lost: is "b"']),
        ({"udid": (str, Field(pattern="^a"))}, ["t.udid has a new pattern"]),
        ({"count": (int, Field(2, le=9))}, ["t.count lost: default 1"]),
        ({"count": (int, Field(1, le=8))}, ["t.count has a tighter maximum"]),
        ({"count": (int, Field(1, ge=1, le=9))}, ["t.count has a tighter minimum"]),
    ],
)
def test_an_argument_may_be_added_or_widened_and_nothing_else(change, found):
    assert breaks(arguments(), arguments(**change)) == found


def test_recording_does_not_hide_a_break(tmp_path, monkeypatch):
    monkeypatch.setattr(surface, "SNAPSHOT", tmp_path / "surface.json")
    surface.record(arguments())
    with pytest.raises(SystemExit, match="Nothing was recorded"):
        surface.record(arguments(side=None))
    assert released() == arguments()
    surface.record(arguments(side=None), accept_breaks=True)
    assert released() == arguments(side=None)


@pytest.mark.parametrize(
    ("later", "is_a_break"),
    [
        (lambda a, b=1, c=2, *, d=3: (a, b, c, d), False),
        (lambda a, c=2, b=1: (a, b, c), True),
        (lambda a, *, b=1: (a, b), True),
        (lambda a, b: (a, b), True),
        (lambda z, b=1: (z, b), True),
    ],
)
def test_a_function_may_only_gain_optional_parameters_at_its_end(later, is_a_break):
    before, after = (collected(signature_facts("f", f)) for f in (lambda a, b=1: (a, b), later))
    assert bool(breaks(before, after)) == is_a_break
