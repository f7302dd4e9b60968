"""The commands `demo` and `selftest`."""

import argparse
import asyncio
from pathlib import Path


class Demo:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        pass

    @staticmethod
    def run(_: argparse.Namespace) -> int:
        from podium_actors.frontends.demo import run_demo  # noqa: PLC0415 - not for completion

        return asyncio.run(run_demo())


class Selftest:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("udid", metavar="UDID", help="its Settings app is read and tapped")
        parser.add_argument("--report", type=Path, metavar="FILE", help="where to write the report")

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        from podium_actors.frontends.selftest import run_selftest  # noqa: PLC0415 - as above
        from podium_actors.frontends.serving import server_settings  # noqa: PLC0415

        with server_settings(args) as settings:
            return asyncio.run(run_selftest(settings, args.udid, args.report))
