"""A verb: its arguments, and a function that is given a session with the server."""

import json
import sys
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Sequence
from typing import Any

from podium_actors.errors import PodiumError, invalid
from podium_actors.frontends.outcomes import exit_code
from podium_actors.frontends.terminal.advice import complain
from podium_actors.frontends.terminal.session import Session
from podium_actors.frontends.terminal.text import say_json

Argument = tuple[tuple[str, ...], dict[str, Any]]
Body = Callable[[Namespace, Session], int | None]


def arg(*names: str, **details: object) -> Argument:
    return names, details


def flag(name: str, about: str) -> Argument:
    return arg(name, action="store_true", help=about)


def milliseconds(seconds: str) -> int:
    try:
        return round(float(seconds) * 1000)
    except (ValueError, OverflowError):
        raise ArgumentTypeError("give a number of seconds") from None


def pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not (name and equals):
        raise ArgumentTypeError("the form is NAME=VALUE")  # not the text, which may be a secret
    return name, value


TIMEOUT = arg("--timeout", type=milliseconds, metavar="SECONDS", help="how long to wait at most")
VARIABLES = arg(
    "--var", type=pair, action="append", metavar="NAME=VALUE", help="a value for {{ NAME }}"
)
COMMON = (
    arg("-d", "--device", action="append", metavar="UDID", help="needed if there are several"),
    flag("--json", "print the result, or the error, as one line of JSON"),
    arg("--project", metavar="DIR", help="default: the nearest folder that is one"),
    flag("--no-daemon", "serve this command alone; refs and links do not last"),
)


def add_all(parser: ArgumentParser, arguments: Sequence[Argument], **details: Any) -> None:  # noqa: ANN401
    for names, own in arguments:
        parser.add_argument(*names, **(own | details))


class Verb:
    def __init__(self, body: Body, arguments: Sequence[Argument]) -> None:
        self._body = body
        self._arguments = arguments

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.epilog = self._body.__doc__
        add_all(parser, self._arguments)
        add_all(parser, COMMON, default=SUPPRESS)  # so that those before the verb count too

    def run(self, args: Namespace) -> int:
        try:
            with Session(args) as session:
                return self._body(args, session) or 0
        except PodiumError as error:
            if args.json:
                say_json(error.envelope())
            else:
                complain(error, args)
            return exit_code(error)


def verb(*arguments: Argument) -> Callable[[Body], Verb]:
    return lambda body: Verb(body, arguments)


def need(value: str | None, what: str, command: str) -> str:
    if not value:
        raise invalid(
            f"{command} needs {what}.", f"See `podium-actors {command.split(maxsplit=1)[0]} -h`."
        )
    return value


def is_number(word: str) -> bool:
    return word.isascii() and word.isdecimal() and len(word) < 10


def text_in(source: str) -> str:
    """Of a file, or of stdin for `-`, in whichever encoding it was saved."""
    from pathlib import Path  # noqa: PLC0415 - few commands read

    from podium_actors.formats.user_text import MAX_BYTES, decode_text  # noqa: PLC0415
    from podium_actors.runtime.files import explained  # noqa: PLC0415

    with explained("read", Path(source)):
        if source == "-":
            data = sys.stdin.buffer.read(MAX_BYTES + 1)
        else:
            with Path(source).expanduser().open("rb") as file:  # it may be a shell's <(pipe)
                data = file.read(MAX_BYTES + 1)
    name = "stdin" if source == "-" else source
    if len(data) > MAX_BYTES:
        raise invalid(f"{name} is larger than {MAX_BYTES:,} bytes.", "Split it into several.")
    return decode_text(data, name)


def json_in(given: str) -> Any:  # noqa: ANN401 - whatever it holds
    """JSON itself, `@FILE`, or `-` for stdin."""
    if given == "-" or given.startswith("@"):
        from podium_actors.formats.json_file import parse_json  # noqa: PLC0415 - few commands read

        source = given.removeprefix("@")
        return parse_json(text_in(source), "stdin" if source == "-" else source)
    try:
        return json.loads(given)
    except RecursionError:
        problem = "it is nested too deeply"
    except ValueError as error:
        problem = str(error)
    raise invalid(f"The argument is not JSON: {problem}.", "Give JSON, @FILE, or - for stdin.")
