"""`test`: the runner for CI."""

import json
import os
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from podium_actors.errors import PodiumError, invalid
from podium_actors.frontends.outcomes import EXIT_ENVIRONMENT, Payload
from podium_actors.frontends.terminal import results
from podium_actors.frontends.terminal.flows import is_maestro, missing_flows, variables
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say, say_table, warn
from podium_actors.frontends.terminal.verb import TIMEOUT, VARIABLES, arg, flag, pair, verb

_OUR_PAGE = " · podium-actors</title>".encode()
_TAGS = {"action": "append", "metavar": "TAG"}


@verb(
    arg("paths", nargs="*", metavar="PATH", help="a folder or files; default: the project's flows"),
    arg("--junit", default="podium-results/junit.xml", metavar="FILE", help="default: %(default)s"),
    arg(
        "--html", default="podium-results/report.html", metavar="FILE", help="default: %(default)s"
    ),
    flag("--shard", "run each flow once, on whichever device is free"),
    arg("--axis", type=pair, action="append", metavar="NAME=A,B", help="a condition to vary"),
    arg("--include-tags", help="only flows with one of these", **_TAGS),
    arg("--exclude-tags", help="no flow with one of these", **_TAGS),
    arg("--app", metavar="ID", help="default: the project's"),
    VARIABLES,
    TIMEOUT,
)
@missing_flows()
def test(args: Namespace, session: Session) -> int:
    """Runs every flow on every device that is ready, or on each --device."""
    session.starts_a_daemon = False  # a CI job must leave nothing behind
    junit, page = (Path(os.path.expanduser(path)).absolute() for path in (args.junit, args.html))  # noqa: PTH111
    _clear(junit, b"<testsuite")
    _clear(page, _OUR_PAGE)
    named, session.devices = session.devices, []
    result = session.whole(
        "run_matrix",
        "rows",
        udids=named or _ready(session),
        **_suite(args, session),
        shard=args.shard or None,
        axes={name: list(map(_setting, values.split(","))) for name, values in args.axis or ()}
        or None,
        env=variables(args),
        bundleId=args.app,
        junit=args.junit,
        timeoutMs=args.timeout,
    )
    try:
        result["html"] = _write_page(result.get("trace"), page)
    except PodiumError as error:
        result["warnings"] = [f"No HTML report was written. {error.message}"]
    session.show(result, _table)
    # A build must not pass without the reports that it was to have.
    unreported = not ("junit" in result and "html" in result)
    return results.verdict(result, session) or EXIT_ENVIRONMENT * unreported


def _ready(session: Session) -> list[str]:
    listing = session.call("view:ready")
    for device in listing["devices"]:
        if "remediation" in device:
            warn(f"warning: {device['udid']} is {device['state']}, and is left out.", "yellow")
    return list(listing["ready"])


def _setting(text: str) -> object:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return text


def _suite(args: Namespace, session: Session) -> Payload:
    wanted, unwanted = (
        [tag for given in tags or () for tag in given.split(",")]
        for tags in (args.include_tags, args.exclude_tags)
    )
    paths: list[str] = args.paths
    if len(paths) > 1 or (paths and not Path(paths[0]).is_dir() and Path(paths[0]).suffix):
        if wanted or unwanted:
            raise invalid("Tags choose among the flows of a folder.", "Name the folder.")
        return _files(paths)
    saved = session.whole("flow_store", "flows", dir=paths[0] if paths else None)
    if all(is_maestro(flow["path"]) for flow in saved["flows"]):  # a Maestro workspace
        return {
            "dir": saved["path"],
            "includeTags": wanted or None,
            "excludeTags": unwanted or None,
        }
    names = [
        flow["name"]
        for flow in saved["flows"]
        for tags in [set(flow.get("tags", ()))]
        # One whose tags cannot be read stays in, so that its mistake is reported.
        if "error" in flow or ((not wanted or tags & {*wanted}) and not tags & {*unwanted})
    ]
    if not names:
        raise invalid(f"The tags leave none of the flows in {saved['path']}.", "Check the tags.")
    return {"dir": saved["path"], "flows": names}


def _files(paths: list[str]) -> Payload:
    if all(map(is_maestro, paths)):
        return {"files": paths}
    files = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 - it folds ".."
    if len({file.parent for file in files}) > 1 or any(not file.suffix for file in files):
        raise invalid(
            "These paths cannot be one run.",
            "Give one folder, Maestro files from anywhere, or flows of one folder.",
        )
    return {"dir": str(files[0].parent), "flows": [file.stem for file in files]}


def _write_page(trace: str | None, path: Path) -> str:
    from podium_actors.frontends.dashboard.page import render_trace  # noqa: PLC0415 - heavy
    from podium_actors.runtime.files import explained, write_atomically  # noqa: PLC0415

    if trace is None:
        raise invalid("The run left no trace.", "Check the free space of PODIUM_STATE_DIR.")
    with explained("write", path):
        if path.exists():  # one of ours would have been cleared
            raise invalid(f"{path} is some other file, and was left alone.", "Name a new file.")
    write_atomically(path, render_trace(Path(trace)).encode(errors="replace"))
    return str(path)


def _clear(path: Path, mark: bytes) -> None:
    """However this run ends, an earlier one's report must not pass for its own."""
    with suppress(OSError):  # writing the new one says why
        if path.is_file():
            with path.open("rb") as file:
                start = file.read(2048)
            if mark in start or not start:
                path.unlink()


def _table(result: Payload) -> None:
    say_table(
        ("RESULT", "FLOW", "DEVICES", "CONDITIONS", "SECONDS", "WHY"),
        (
            (
                "passed" if row["result"] == "passed" else row["result"].upper(),
                row["flow"],
                ",".join(row.get("udids", ())),
                " ".join(f"{name}={value}" for name, value in row.get("conditions", {}).items()),
                f"{row['durationMs'] / 1000:.1f}" if "durationMs" in row else "",
                ": ".join(filter(None, (row.get("where"), row.get("error")))),
            )
            for row in result["rows"]
        ),
    )
    for udid, why in result.get("lost", {}).items():
        warn(f"{udid} was lost. {why}", "red")
    for udid, conditions in result.get("notRestored", {}).items():
        warn(f"{udid} was not put back: {', '.join(conditions)}.", "red")
    results.warnings_of(result)
    counts = {
        "passed": result["passedCount"],
        "failed": result["failedCount"],
        "not run": result.get("notRun"),
    }
    summary = ", ".join(f"{count} {what}" for what, count in counts.items() if count is not None)
    say(f"{summary} in {result['durationMs'] / 1000:.1f} s", "green" if result["ok"] else "red")
    for key in ("junit", "html"):
        if key in result:
            say(f"{key}: {result[key]}")
