"""Measures the real server over stdio against peers and floors, as ratios within one run."""

import argparse
import asyncio
import json
import os
import platform
from dataclasses import asdict
from pathlib import Path

import android
import browser
import canvas
import capture
import command_line
import flows
import growth
import ios
import lab
import logs_and_builds
import matrix
import metro
import over_http
import rive
import screens
import startup
import stubs
import webviews
from figures import Figure, print_table

SECTIONS = {
    "tap": android.tap_with_no_delay,
    "modelled": android.tap_with_modelled_delays,
    "scale": android.many_phones,
    "hung": android.one_phone_hung,
    "start": startup.start_and_memory,
    "command": command_line.warm_tap,
    "ios-tap": ios.tap_with_no_delay,
    "ios-modelled": ios.tap_with_modelled_delays,
    "ios-scale": ios.twelve_simulators,
    "browser": browser.tap_by_text,
    "text": screens.text_form,
    "answer": screens.answer_to_one_change,
    "listing": screens.listings,
    "ids": screens.semantic_ids,
    "schemas": screens.form_schemas,
    "tree": screens.large_tree,
    "growth": growth.ten_times,
    "webview": webviews.warm_eval,
    "matrix": matrix.sixteen_phones,
    "lab-hop": lab.one_hop,
    "lab-scale": lab.four_workers,
    "canvas": canvas.large_scenes,
    "flow": flows.taps_and_assertions,
    "flow-mixed": flows.mixed_journey,
    "logs": logs_and_builds.log_flood,
    "metro": metro.flood,
    "metro-no-delay": metro.flood_with_no_delay,
    "build-log": logs_and_builds.big_build_log,
    "rive": rive.analysis,
    "http": over_http.tap_with_no_delay,
    "dashboard": over_http.tap_while_watched,
    "dashboard-modelled": over_http.modelled_tap_while_watched,
    "stubs": stubs.readiness,
    "compile": capture.compiling,
    "recorded-tap": capture.recorded_tap,
}
NOTE = "Devices are stand-ins, and their delays are modelled, not measured on hardware."


async def measure(names: list[str]) -> list[Figure]:
    figures: list[Figure] = []
    for name in names:
        print(f"measuring {name}...", flush=True)
        figures += await SECTIONS[name]()
    return figures


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--check", action="store_true", help="exit 1 if a target is missed")
    args = parser.parse_args()
    figures = asyncio.run(measure(args.only))
    print_table(figures)
    print(NOTE)
    if args.json:
        report = {
            "version": 1,
            "note": NOTE,
            "machine": {"cores": os.cpu_count(), "python": platform.python_version()},
            "figures": [{**asdict(figure), "met": figure.met} for figure in figures],
        }
        args.json.write_text(json.dumps(report, indent=2) + "\n", encoding="utf-8")
    return int(args.check and any(figure.met is False for figure in figures))


if __name__ == "__main__":
    raise SystemExit(main())
