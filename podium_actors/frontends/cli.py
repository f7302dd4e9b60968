"""The `podium-actors` command. Everything that it imports at once is paid for by every tap."""

import argparse
import os
import sys
from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any, NoReturn, Protocol, cast

from podium_actors.errors import PodiumError
from podium_actors.frontends.commands import COMMANDS
from podium_actors.frontends.outcomes import EXIT_ENVIRONMENT, EXIT_INTERRUPTED, EXIT_USAGE
from podium_actors.frontends.terminal.text import columns_of, warn
from podium_actors.frontends.terminal.verb import COMMON, Verb, add_all
from podium_actors.version import __version__

MAX_SANDBOX_PHONES = 512
EXIT_BROKEN_PIPE = 141
_SANDBOXES = {"--sandbox": "Android phones", "--sandbox-ios": "iOS simulators"}
_TAKE_A_VALUE = ("-d", "--device", "--project")


class Command(Protocol):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...
    def run(self, args: argparse.Namespace) -> int: ...


class _UsageError(Exception):
    """It has been explained already."""


class _Help(argparse.HelpFormatter):
    def __init__(self, prog: str) -> None:
        # argparse makes one for every argument, and would import shutil to find the width.
        super().__init__(prog, width=columns_of(1) - 2)


class _Parser(argparse.ArgumentParser):
    def __init__(self, **details: Any) -> None:  # noqa: ANN401 - argparse's own
        super().__init__(**{"formatter_class": _Help, **details})

    def error(self, message: str) -> NoReturn:
        warn(f"{self.format_usage()}{self.prog}: error: {message}")
        raise _UsageError


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    try:
        if words[:1] == ["__complete"]:
            return _complete(words[1:])
        args = _parse(words)
        return _load(args.command).run(args) if args.command else _serve(args)
    except PodiumError as error:
        warn(f"podium-actors: {error.message} {error.remediation}")
        return EXIT_ENVIRONMENT
    except _UsageError:
        sys.exit(_usage_code(words))
    except KeyboardInterrupt:
        return EXIT_INTERRUPTED
    except BrokenPipeError:  # as in `podium-actors tree | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return EXIT_BROKEN_PIPE


def _usage_code(words: Sequence[str]) -> int:
    """The server, `demo` and `selftest` have argparse's 2, on which scripts may rely."""
    at = _command_at(words)
    return EXIT_ENVIRONMENT if at is None or words[at] in ("demo", "selftest") else EXIT_USAGE


def _parse(words: list[str]) -> argparse.Namespace:
    at = _command_at(words)
    if at is None or not {"-h", "--help"}.isdisjoint(words[:at]):
        return _parser(COMMANDS, ()).parse_args(words)
    _join_a_long_name(words, at)
    if words[at] not in COMMANDS:
        import difflib  # noqa: PLC0415 - only after a mistake

        close = difflib.get_close_matches(words[at][:60], COMMANDS, n=1)
        advice = f"did you mean {close[0]}?" if close else "--help lists them"
        _parser(COMMANDS, ()).error(f"there is no command {words[at][:60]!r}; {advice}")
    parser = _parser([words[at]], [words[at]])
    args, left = parser.parse_known_args(words)
    if not isinstance(_load(words[at]), Verb):
        _refuse_verb_options(_parser((), ()).parse_args(words[:at]), words[at])
    elif left:
        # Before Python 3.12.7, argparse loses an optional word that follows an option.
        own = _Parser(prog=f"podium-actors {words[at]}")
        _add_arguments(words[at], own)
        args = _parser([], ()).parse_args(words[:at])
        args.command = words[at]
        return own.parse_intermixed_args(words[at + 1 :], args)
    return parser.parse_args(words) if left else args


def _refuse_verb_options(args: argparse.Namespace, what: str) -> None:
    """Ignoring one would leave the user believing that it held."""
    if args.device or args.json or args.project or args.no_daemon:
        _parser((), ()).error(f"--device, --json, --project and --no-daemon do not apply to {what}")


def _join_a_long_name(words: list[str], at: int) -> None:
    if (both := " ".join(words[at : at + 2])) in COMMANDS:
        words[at : at + 2] = [both]


def _command_at(words: Sequence[str]) -> int | None:
    for at, word in enumerate(words):
        before = words[at - 1] if at else ""
        is_value = before in _TAKE_A_VALUE or (before.startswith("--s") and "=" not in before)
        if not (word.startswith("-") or is_value):
            return at
    return None


def _parser(listed: Collection[str], loaded: Collection[str]) -> argparse.ArgumentParser:
    parser = _Parser(
        prog="podium-actors",
        description="Drives mobile apps on many devices at once. With no command it is an MCP "
        "server on stdin and stdout.",
        epilog="Exit codes: 0 done, 1 wrong usage, 2 environment or configuration, 3 device "
        "unreachable, 4 the screen did not satisfy the command.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    _add_sandboxes(parser)
    parser.set_defaults(
        sandbox=os.environ.get("PODIUM_SANDBOX", "").strip().lstrip("0") or 0,
        sandbox_ios=os.environ.get("PODIUM_SANDBOX_IOS", "").strip().lstrip("0") or 0,
    )
    add_all(parser, COMMON)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", prog=parser.prog)
    for name in listed:
        own = commands.add_parser(name, help=COMMANDS[name][1], description=COMMANDS[name][1])
        if name in loaded:
            _add_arguments(name, own)
    return parser


def _add_arguments(name: str, parser: argparse.ArgumentParser) -> None:
    _load(name).add_arguments(parser)
    _add_sandboxes(parser)


def _add_sandboxes(parser: argparse.ArgumentParser) -> None:
    for flag, kind in _SANDBOXES.items():
        variable = "PODIUM_" + flag[2:].upper().replace("-", "_")
        about = f"use N stand-in {kind} in place of the real devices (or set {variable})"
        parser.add_argument(
            flag, type=_phone_count, default=argparse.SUPPRESS, metavar="N", help=about
        )


def _phone_count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= MAX_SANDBOX_PHONES):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {MAX_SANDBOX_PHONES}")
    return int(text)


def _load(name: str) -> Command:
    module, _, member = COMMANDS[name][0].partition(":")
    home = import_module(f"podium_actors.frontends.{module}")
    return cast("Command", getattr(home, member) if member else home)


def _complete(words: list[str]) -> int:
    from podium_actors.frontends.terminal.completion import complete  # noqa: PLC0415 - on a tab

    if (at := _command_at(words[:-2])) is not None:
        _join_a_long_name(words, at)
    return complete(_parser(COMMANDS, words[:-1]), words)


def _serve(args: argparse.Namespace) -> int:
    import asyncio  # noqa: PLC0415 - no other command may pay for these

    from podium_actors.frontends.serving import lasting_imports, server_settings  # noqa: PLC0415

    _refuse_verb_options(args, "the MCP server")
    with server_settings(args) as settings:
        with lasting_imports():
            from podium_actors.frontends.stdio import serve  # noqa: PLC0415
        asyncio.run(serve(settings))
    return 0
