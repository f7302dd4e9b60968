"""The `podium-actors` command. Everything that it imports at once is paid for by every tap."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from podium_actors.errors import PodiumError
from podium_actors.frontends.commands import COMMANDS
from podium_actors.version import __version__

MAX_SANDBOX_PHONES = 512
EXIT_CONFIGURATION = 2


class Command(Protocol):
    def add_arguments(self, parser: argparse.ArgumentParser) -> None: ...
    def run(self, args: argparse.Namespace) -> int: ...


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    args = build_parser([word for word in words if word in COMMANDS][:1]).parse_args(words)
    try:
        return _load(args.command).run(args) if args.command else _serve(args)
    except PodiumError as error:
        sys.stderr.write(f"podium-actors: {error.message} {error.remediation}\n")
        return EXIT_CONFIGURATION
    except KeyboardInterrupt:
        return 130


def build_parser(loaded: Sequence[str]) -> argparse.ArgumentParser:
    """Only the `loaded` commands get their arguments."""
    parser = argparse.ArgumentParser(
        prog="podium-actors",
        description="Drives mobile apps on many devices at once. With no command it is an MCP "
        "server on stdin and stdout.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    for flag, kind in (("--sandbox", "Android phones"), ("--sandbox-ios", "iOS simulators")):
        about = f"use N stand-in {kind} in place of the real devices"
        parser.add_argument(flag, type=_phone_count, default=0, metavar="N", help=about)
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    for name, (_, about) in COMMANDS.items():
        own = commands.add_parser(name, help=about, description=about)
        if name in loaded:
            _load(name).add_arguments(own)
    return parser


def _load(name: str) -> Command:
    module, _, member = COMMANDS[name][0].partition(":")
    home = import_module(f"podium_actors.frontends.{module}")
    return cast("Command", getattr(home, member) if member else home)


def _phone_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_SANDBOX_PHONES):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {MAX_SANDBOX_PHONES}")
    return int(text)


def _serve(args: argparse.Namespace) -> int:
    import asyncio  # noqa: PLC0415 - no other command may pay for these

    from podium_actors.frontends.serving import lasting_imports, server_settings  # noqa: PLC0415

    with server_settings(args) as settings:
        with lasting_imports():
            from podium_actors.frontends.stdio import serve  # noqa: PLC0415
        asyncio.run(serve(settings))
    return 0
