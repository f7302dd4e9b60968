"""A measured figure beside its target."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_most: float | None = None
    at_least: float | None = None
    basis: dict[str, float] = field(default_factory=dict)  # what the value was computed from

    @property
    def met(self) -> bool | None:
        if self.at_most is not None:
            return self.value <= self.at_most
        return None if self.at_least is None else self.value >= self.at_least

    @property
    def target(self) -> str:
        if self.at_most is not None:
            return f"<= {self.at_most:g}"
        return "" if self.at_least is None else f">= {self.at_least:g}"


def print_table(figures: list[Figure]) -> None:
    verdicts = {True: "met", False: "MISSED", None: ""}
    rows = [("Measure", "Value", "Target", "", "From")]
    for figure in figures:
        basis = ", ".join(f"{name} {_short(value)}" for name, value in figure.basis.items())
        rows.append((figure.name, _short(figure.value), figure.target, verdicts[figure.met], basis))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    print()
    for row in rows:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


def _short(value: float) -> str:
    return f"{value:.3g}" if value < 1000 else f"{value:.0f}"
