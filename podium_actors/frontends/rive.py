"""The commands `init rive-e2e`, `rive report` and `rive check`."""

import argparse
from pathlib import Path


def _add_kit_arguments(init: argparse.ArgumentParser) -> None:
    init.set_defaults(task="rive-e2e")
    init.add_argument("targetDir", nargs="?", default=".", metavar="DIR", help="gets rive-e2e/")
    init.add_argument("--src", metavar="FILE", help="the .riv file")
    init.add_argument("--udid", help="a device that shows it")
    init.add_argument("--url", help="a page of yours that plays it, for the web runner")
    init.add_argument(
        "--app-id", dest="appId", metavar="ID", help="for the mobile runner to launch"
    )
    init.add_argument("--webview", help="its WebView's id, or part of its URL or title")
    init.add_argument("--threshold", type=float, help="the least coverage that passes (0.8)")
    init.add_argument("--flow-name", dest="flowName", metavar="NAME", help="of the suite (smoke)")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tasks = parser.add_subparsers(dest="task", metavar="TASK", required=True)
    report = tasks.add_parser("report", help="write an HTML page with the inventory and advice")
    report.add_argument("file", type=Path, metavar="FILE", help="the .riv file")
    report.add_argument("-o", "--output", type=Path, metavar="PAGE", help="default: ./NAME.html")
    report.add_argument("--force", action="store_true", help="replace the page if it exists")
    check = tasks.add_parser("check", help="what a kit's runners run")
    check.add_argument("runner", choices=("web", "mobile", "drift"))
    check.add_argument("--kit", type=Path, default=Path("rive-e2e"), metavar="DIR")
    check.add_argument("--udid", help="in place of the config's")
    check.add_argument("--url", help="in place of the config's")
    check.add_argument("--flow", metavar="NAME", help="in place of the config's")
    check.add_argument("--update", action="store_true", help="with drift: accept the changes")
    check.add_argument(
        "--json", action="store_true", default=argparse.SUPPRESS, help="print the result as JSON"
    )


def run(args: argparse.Namespace) -> int:
    from podium_actors.frontends import rive_tasks  # noqa: PLC0415 - not at the server's start

    tasks = {"rive-e2e": rive_tasks.init, "report": rive_tasks.report, "check": rive_tasks.check}
    return tasks[args.task](args)


class Kit:
    run = staticmethod(run)
    add_arguments = staticmethod(_add_kit_arguments)
