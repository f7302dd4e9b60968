"""Draws docs/scaling.png from the `scale` section of a run. It needs the extra `plot`."""

import argparse
import json
from pathlib import Path

from matplotlib.figure import Figure

PICTURE = Path(__file__).parents[1] / "docs" / "scaling.png"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="what run.py --json wrote")
    figures = json.loads(parser.parse_args().figures.read_bytes())["figures"]
    points = [figure["basis"] for figure in figures if "server's cores" in figure["basis"]]
    phones = [point["phones"] for point in points]
    picture = Figure(figsize=(9, 3.4), layout="constrained")
    rate, load = picture.subplots(1, 2)
    rate.plot(phones, [p["phones"] * p["one"] for p in points], "--", color="grey", label="Linear")
    rate.plot(phones, [p["taps/s"] for p in points], "o-", label="Measured")
    rate.set(title="Taps a second", ylim=0)
    rate.legend(frameon=False)
    load.plot(phones, [100 * p["server's cores"] for p in points], "o-")
    load.set(title="The server's use of one core, %", ylim=(0, 105))
    for axes in (rate, load):
        axes.set(xlabel="Stand-in phones, modelled delays", xticks=phones, xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
    picture.savefig(PICTURE, dpi=100)


if __name__ == "__main__":
    main()
