"""What the Rive commands do, and what they print."""

import argparse
import asyncio
import json
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.automation.rive.files import analyze_rive, create
from podium_actors.automation.rive.kit import Kit
from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.formats.rive.advisor import advise_rive
from podium_actors.formats.rive.kit import Contract
from podium_actors.formats.rive.report import render_rive_report
from podium_actors.runtime.files import write_atomically
from podium_actors.ui.text import one_line

# A report, and drift in a file, need no server.
# ruff: noqa: PLC0415


def _say(line: str) -> None:
    """In whatever the terminal can show."""
    encoding = sys.stdout.encoding or "utf-8"
    sys.stdout.write(line.encode(encoding, "backslashreplace").decode(encoding) + "\n")


def report(args: argparse.Namespace) -> int:
    inventory = analyze_rive(args.file)
    page = render_rive_report(inventory, args.file.name).encode()
    output = args.output or Path(f"{args.file.stem}.html")
    if output.exists() and output.samefile(args.file):
        raise invalid(f"{output} is the Rive file itself.", "Name another with --output.")
    if args.force:
        write_atomically(output, page)
    elif not create(output, page):
        raise PodiumError(
            Code.FILE_ERROR, f"{output} exists.", "Name another with --output, or pass --force."
        )
    advice = advise_rive(inventory)
    _say(f"Wrote {output}: grade {advice.grade}, {advice.score} of 100.")
    return 0


def init(args: argparse.Namespace) -> int:
    from podium_actors.frontends.rive_runners import call, server

    names = ("targetDir", "src", "udid", "url", "appId", "webview", "threshold", "flowName")

    async def write() -> dict[str, Any]:
        async with server() as services:
            return await call(services, "rive_e2e_init", **{n: getattr(args, n) for n in names})

    kit = asyncio.run(write())
    for verb, files in (("wrote", kit["files"]), ("kept ", kit["skipped"])):
        for name in files:
            _say(f"{verb} {name}")
    advice = kit["advice"]
    _say(f"{kit['addressable']} to cover. Grade {advice['grade']}, {advice['score']} of 100.")
    _say("\n".join(kit["next"]))
    return 0


def check(args: argparse.Namespace) -> int:
    if args.update and args.runner != "drift":
        raise invalid("--update goes with drift only.", "Run run_drift.py --update.")
    kit = Kit.load(args.kit, args.flow)
    given = {name: value for name in ("udid", "url") if (value := getattr(args, name))}
    kit = replace(kit, config=msgspec.structs.replace(kit.config, **given))
    if args.runner == "drift":
        result, lines = _drift(kit, update=args.update)
    else:
        from podium_actors.frontends.rive_runners import cover

        result = asyncio.run(cover(kit, on_web=args.runner == "web"))
        lines = _coverage_lines(result)
    _say(json.dumps({"version": 1, **result}) if args.json else "\n".join(lines))
    return int(not result["ok"])


def _drift(kit: Kit, *, update: bool) -> tuple[dict[str, Any], list[str]]:
    if kit.src:
        current = Contract.of(analyze_rive(kit.src))
    else:
        from podium_actors.frontends.rive_runners import live_inventory

        current = Contract.of(asyncio.run(live_inventory(kit)))
    drift = kit.contract.drift_to(current)
    if update:
        kit.accept(current, drift)
    retyped = [{**msgspec.to_builtins(new), "was": old.type} for old, new in drift.retyped]
    result = {"ok": update or not drift.breaks, **msgspec.to_builtins(drift), "retyped": retyped}
    lines = [
        f"{change:8} {entry['type']:12} {one_line(entry['path'], 200)}"
        + (f" (was {entry['was']})" if "was" in entry else "")
        for change in ("removed", "retyped", "added")
        for entry in result[change]
    ]
    if update:
        return result, [*lines, "UPDATED: the contract and the suite now match."]
    if drift.breaks:
        return result, [*lines, "FAILED: the contract is broken. If that is meant, pass --update."]
    return result, [*lines, "PASSED: nothing was removed or retyped."]


def _coverage_lines(result: dict[str, Any]) -> list[str]:
    lines = [
        f"{'ok' if item['verified'] else 'MISS':4} {item['type']:8} {one_line(item['path'], 200)}"
        f"  ({one_line(item['detail'], 300)})"
        for item in result["items"]
    ]
    lines += [f"expectEvent not met: {one_line(p, 200)}" for p in result["unmetExpectations"]]
    if not result["addressable"]:
        return [*lines, "FAILED: there is nothing to drive, so nothing is covered."]
    tally = f"{result['covered']} of {result['addressable']} verified ({result['coverage']:.1%})"
    verdict = "PASSED" if result["ok"] else "FAILED"
    return [*lines, f"{verdict}: {tally}; the threshold is {result['threshold']:.1%}."]
