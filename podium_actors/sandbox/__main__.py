"""Runs a sandbox until stdin closes.

It prints one JSON line with `env`, `ids` (all, then `simulators` and `iphones` apart), `addresses`
and `wda_project`. Each line on stdin is then a command,
`{"command": NAME, "ids": [...], ...}`, and gets a line with `result` (by phone id) or `error`.
Without `ids` a command goes to every phone.
"""

import argparse
import gc
import json
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from podium_actors.sandbox import AndroidPhone, Delays, IosPhone, Sandbox


def _set_faults(phone: AndroidPhone | IosPhone, **faults: object) -> None:
    for name, value in faults.items():
        setattr(phone.faults, name, value)


COMMANDS: dict[str, Callable[..., object]] = {
    "app": lambda phone: asdict(phone.app),
    "clear_journal": lambda phone: phone.journal.clear(),
    "reads": lambda phone: dict(phone.journal.reads),
    "set_delays": lambda phone, **delays: setattr(phone, "delays", Delays(**delays)),
    "set_faults": _set_faults,
    "touch_counts": lambda phone: dict(phone.journal.touch_counts),
}
METHODS = {
    "chatter", "crash", "drop_wda_session", "hang", "kill_companion", "kill_ui_server",
    "kill_wda", "list_every_row", "plug", "resume", "rotate", "show", "show_alert", "show_banner",
    "show_dump", "show_tree", "start_wda", "unplug",
}  # fmt: skip
"""Commands that are the phone's own methods. Some are one platform's alone."""


def _obey(sandbox: Sandbox, line: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(line)
        name, ids = arguments.pop("command"), arguments.pop("ids", None)
        if name == "runs":
            return {"result": {"runs": [run.argv for run in sandbox.runs()]}}
        phones = [sandbox.phone(each) for each in ids] if ids else sandbox.phones
        if name in METHODS:
            able = [phone for phone in phones if ids or hasattr(phone, name)]
            return {"result": {phone.id: getattr(phone, name)(**arguments) for phone in able}}
        command = COMMANDS[name]
        return {"result": {phone.id: command(phone, **arguments) for phone in phones}}
    except (AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _print(message: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(message, default=sorted) + "\n")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m podium_actors.sandbox", description=__doc__)
    parser.add_argument("--android", type=int, default=1, metavar="N", help="how many phones")
    parser.add_argument("--simulators", type=int, default=0, metavar="N")
    parser.add_argument("--iphones", type=int, default=0, metavar="N")
    parser.add_argument(
        "--ios-programs", nargs="*", metavar="NAME", help="those on the PATH, if not the usual"
    )
    parser.add_argument("--modelled", action="store_true", help="use the modelled delays")
    parser.add_argument(
        "--real-adb-front", action="store_true", help="give each phone an address for adb connect"
    )
    options = parser.parse_args()
    gc.set_threshold(100_000)  # a pause to collect would pass for a delay of every phone
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    with Sandbox(
        options.android,
        Delays.modelled() if options.modelled else None,
        simulators=options.simulators,
        iphones=options.iphones,
        ios_programs=options.ios_programs,
    ) as sandbox:
        phones = sandbox.android
        addresses = {phone.id: phone.listen() for phone in phones if options.real_adb_front}
        greeting = {
            "env": sandbox.env,
            "ids": [phone.id for phone in sandbox.phones],
            "simulators": [phone.id for phone in sandbox.simulators],
            "iphones": [phone.id for phone in sandbox.iphones],
            "addresses": addresses,
            "wda_project": str(sandbox.wda_project),
        }
        _print(greeting)
        for line in sys.stdin.buffer:
            _print(_obey(sandbox, line))


if __name__ == "__main__":
    main()
