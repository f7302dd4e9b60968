"""What a matrix is to run: flows times conditions, on every device or shared among them."""

import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from podium_actors.automation.conditions.forms import Conditions
from podium_actors.automation.runs.jobs import Job
from podium_actors.automation.saved.compiler import Program
from podium_actors.errors import invalid
from podium_actors.formats.json_file import shaped

MAX_RUNS = 2000


def conditions_of(row: Mapping[str, Any], app_id: str | None) -> Conditions:
    return shaped(Conditions, {"bundleId": app_id, **row}, "axes")


@dataclass(frozen=True, kw_only=True)
class Plan:
    programs: Sequence[Program]
    udids: Sequence[str]
    axes: Mapping[str, Sequence[Any]]
    shard: bool
    audit: bool
    app_id: str | None = None
    ordered: int = 0  # this many at the front depend on each other
    continue_on_failure: bool = True  # among those

    def combinations(self) -> list[dict[str, Any]]:
        runs = len(self.programs) * math.prod(map(len, self.axes.values()))
        if (runs := runs * (1 if self.shard else len(self.udids))) > MAX_RUNS:
            raise invalid(
                f"That makes {runs} runs, and a matrix has at most {MAX_RUNS}.",
                "Give fewer flows or values, or pass shard: true.",
            )
        product = itertools.product(*self.axes.values())
        rows = [dict(zip(self.axes, row, strict=True)) for row in product]
        for row in filter(None, rows):
            conditions_of(row, self.app_id)
        return rows

    def jobs(self) -> list[Job]:
        chain = [tuple(range(self.ordered))] if self.ordered else []
        groups = [*chain, *((i,) for i in range(self.ordered, len(self.programs)))]
        places = [None] if self.shard else self.udids
        cells = itertools.product(groups, self.combinations(), places)
        return [
            Job(number=number, flows=flows, conditions=conditions, udid=udid)
            for number, (flows, conditions, udid) in enumerate(cells)
        ]
