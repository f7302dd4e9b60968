"""The `podium-actors` command."""

import argparse
import asyncio
import gc
import logging
import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from podium_actors.errors import PodiumError
from podium_actors.frontends import rive
from podium_actors.settings import Settings
from podium_actors.version import __version__

MAX_SANDBOX_PHONES = 512
EXIT_CONFIGURATION = 2


def main(argv: Sequence[str] | None = None) -> int:  # noqa: PLR0911 - one for each command
    args = _parser().parse_args(argv)
    # Each command imports only its own front end: a client allows 10 s for start-up.
    try:
        if args.command in rive.COMMANDS:
            return rive.run(args)
        if args.command == "demo":
            from podium_actors.frontends.demo import run_demo  # noqa: PLC0415

            return asyncio.run(run_demo())
        if args.command == "selftest":
            from podium_actors.frontends.selftest import run_selftest  # noqa: PLC0415

            return asyncio.run(run_selftest(Settings.load(), args.udid, args.report))
        if args.sandbox or args.sandbox_ios:
            from podium_actors.frontends.sandboxed import sandbox_environment  # noqa: PLC0415

            with sandbox_environment(args.sandbox, args.sandbox_ios) as (_, environ):
                return _serve(environ)
        return _serve(os.environ)
    except PodiumError as error:
        sys.stderr.write(f"podium-actors: {error.message} {error.remediation}\n")
        return EXIT_CONFIGURATION
    except KeyboardInterrupt:
        return 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="podium-actors",
        description="Drives mobile apps on many devices at once. With no command it is an MCP "
        "server on stdin and stdout.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    parser.add_argument(
        "--sandbox",
        type=_phone_count,
        default=0,
        metavar="N",
        help="serve N stand-in Android phones in place of the real devices",
    )
    parser.add_argument(
        "--sandbox-ios",
        type=_phone_count,
        default=0,
        metavar="N",
        help="serve N stand-in iOS simulators in place of the real devices",
    )
    commands = parser.add_subparsers(dest="command", metavar="COMMAND")
    commands.add_parser("demo", help="log in on 8 stand-in phones at once, one of which hangs")
    selftest = commands.add_parser(
        "selftest", help="check the drivers against a real device's Settings app, changing nothing"
    )
    selftest.add_argument("udid", metavar="UDID")
    selftest.add_argument("--report", type=Path, metavar="FILE", help="where to write the report")
    rive.add_commands(commands)
    return parser


def _phone_count(text: str) -> int:
    if not (text.isdecimal() and 1 <= int(text) <= MAX_SANDBOX_PHONES):
        raise argparse.ArgumentTypeError(f"give a number from 1 to {MAX_SANDBOX_PHONES}")
    return int(text)


def _serve(environ: Mapping[str, str]) -> int:
    settings = Settings.load(environ)
    logging.basicConfig(format="podium-actors %(levelname)s %(name)s: %(message)s")
    # Only our own log: the SDK's debug lines hold whole messages, typed passwords included.
    logging.getLogger("podium_actors").setLevel(settings.log_level.upper())
    _allow_many_sockets()
    # What the imports allocate lives for ever, so collecting it is wasted time, now and later.
    gc.disable()
    from podium_actors.frontends.stdio import serve  # noqa: PLC0415

    gc.freeze()
    gc.set_threshold(20_000)  # a call leaves little garbage, and a big screen none worth seeking
    gc.enable()
    asyncio.run(serve(settings))
    return 0


def _allow_many_sockets() -> None:
    """Each device takes a few descriptors, and macOS starts a program with 256."""
    if sys.platform != "win32":
        import resource  # noqa: PLC0415 - not on Windows

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = 10_240 if hard == resource.RLIM_INFINITY else min(hard, 10_240)
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))
