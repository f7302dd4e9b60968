"""Runs a sandbox until stdin closes.

It prints one JSON line with `env`, `ids` and `addresses`. Each line on stdin is then a command,
`{"command": NAME, "ids": [...], ...}`, and gets a line with `result` (by phone id) or `error`.
Without `ids` a command goes to every phone.
"""

import argparse
import json
import signal
import sys
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from podium_actors.sandbox import AndroidPhone, Delays, Sandbox


def _set_faults(phone: AndroidPhone, **faults: object) -> None:
    for name, value in faults.items():
        setattr(phone.faults, name, value)


COMMANDS: dict[str, Callable[..., object]] = {
    "app": lambda phone: asdict(phone.app),
    "clear_journal": lambda phone: phone.journal.clear(),
    "hang": AndroidPhone.hang,
    "kill_ui_server": AndroidPhone.kill_ui_server,
    "plug": AndroidPhone.plug,
    "reads": lambda phone: dict(phone.journal.reads),
    "resume": AndroidPhone.resume,
    "set_delays": lambda phone, **delays: setattr(phone, "delays", Delays(**delays)),
    "set_faults": _set_faults,
    "show": AndroidPhone.show,
    "show_dump": AndroidPhone.show_dump,
    "touch_counts": lambda phone: dict(phone.journal.touch_counts),
    "unplug": AndroidPhone.unplug,
}


def _obey(sandbox: Sandbox, line: bytes) -> dict[str, Any]:
    try:
        arguments = json.loads(line)
        command, ids = COMMANDS[arguments.pop("command")], arguments.pop("ids", None)
        phones = [sandbox.phone(each) for each in ids] if ids else sandbox.android
        return {"result": {phone.id: command(phone, **arguments) for phone in phones}}
    except (AttributeError, LookupError, SyntaxError, TypeError, ValueError) as error:
        return {"error": f"{type(error).__name__}: {error}"}


def _print(message: dict[str, Any]) -> None:
    sys.stdout.write(json.dumps(message, default=sorted) + "\n")
    sys.stdout.flush()


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m podium_actors.sandbox", description=__doc__)
    parser.add_argument("--android", type=int, default=1, metavar="N", help="how many phones")
    parser.add_argument("--modelled", action="store_true", help="use the modelled delays")
    parser.add_argument(
        "--real-adb-front", action="store_true", help="give each phone an address for adb connect"
    )
    options = parser.parse_args()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: sys.exit())
    with Sandbox(options.android, Delays.modelled() if options.modelled else None) as sandbox:
        phones = sandbox.android
        addresses = {phone.id: phone.listen() for phone in phones if options.real_adb_front}
        _print({"env": sandbox.env, "ids": [phone.id for phone in phones], "addresses": addresses})
        for line in sys.stdin.buffer:
            _print(_obey(sandbox, line))


if __name__ == "__main__":
    main()
