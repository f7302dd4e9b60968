"""`podium-actors worker`: offers this machine's devices to a lab."""

import argparse
import re
import sys
from typing import TYPE_CHECKING

from podium_actors.errors import invalid

if TYPE_CHECKING:
    from podium_actors.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--nats", metavar="URL", help="the NATS server; default: PODIUM_NATS_URL")
    parser.add_argument("--name", required=True, help="its devices are listed as NAME/<id>")
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="[ID=]LABEL",
        help="for run_matrix to pick by; of one device, or of all",
    )


def run(args: argparse.Namespace) -> int:
    import asyncio  # noqa: PLC0415 - completion loads this module

    from podium_actors.frontends.serving import server_settings  # noqa: PLC0415
    from podium_actors.tools.lab.lab import require_client  # noqa: PLC0415
    from podium_actors.tools.lab.names import HOST  # noqa: PLC0415

    if not re.fullmatch(HOST, args.name):
        raise invalid("That cannot be a worker's name.", "Use up to 32 letters, digits, - and _.")
    labels = _labels(args.label)
    require_client()
    with server_settings(args) as settings:
        if not (url := args.nats or settings.nats_url):
            raise invalid("No NATS server was named.", "Pass --nats URL, or set PODIUM_NATS_URL.")
        changes = {"nats_url": url, "state_dir": settings.state_dir.resolve()}
        asyncio.run(_work(args.name, labels, settings.model_copy(update=changes)))
    return 0


def _labels(given: list[str]) -> dict[str, list[str]]:
    labels: dict[str, list[str]] = {}
    for text in given:
        udid, _, label = text.rpartition("=")
        if not label.strip() or "," in label:
            raise invalid("A label cannot be empty or hold a comma.", "Repeat --label for each.")
        labels.setdefault(udid.strip(), []).append(label.strip())
    return labels


async def _work(name: str, labels: dict[str, list[str]], settings: "Settings") -> None:
    import asyncio  # noqa: PLC0415 - as above
    import signal  # noqa: PLC0415
    from contextlib import aclosing, suppress  # noqa: PLC0415

    from podium_actors.frontends.serving import lasting_imports  # noqa: PLC0415

    with lasting_imports():
        from podium_actors.app import running  # noqa: PLC0415
        from podium_actors.bridges.nats.bus import Bus  # noqa: PLC0415
        from podium_actors.tools.lab.worker import Worker  # noqa: PLC0415

    def ready() -> None:
        sys.stderr.write(f"podium-actors: {name} has joined the lab at {bus.address}\n")

    alone = settings.model_copy(update={"nats_url": None})  # it passes no call on
    async with aclosing(Bus(settings, f"podium-actors {name}")) as bus, running(alone) as services:
        working = asyncio.create_task(Worker(name, services, bus, labels).run(ready))
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, working.cancel)
        with suppress(asyncio.CancelledError):
            await working
