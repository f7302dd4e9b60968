"""The commands `serve` and `trace`."""

# Completion loads this module, so each command imports what it needs when it runs.
# ruff: noqa: PLC0415

import argparse

from podium_actors.frontends.terminal.text import say


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise argparse.ArgumentTypeError("give a port up to 65535, or 0 for any free one")
    return int(text)


class Serve:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        about = "the port of /mcp, /message and the dashboard; 0 takes a free one"
        parser.add_argument("--http", type=_port, required=True, metavar="PORT", help=about)
        about = "where to listen (127.0.0.1); any but loopback needs PODIUM_HTTP_TOKEN"
        parser.add_argument("--host", default="127.0.0.1", metavar="ADDRESS", help=about)

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        import asyncio

        from podium_actors.frontends.serving import lasting_imports, server_settings

        with server_settings(args) as settings:
            with lasting_imports():
                from podium_actors.frontends.over_http.gate import Gate
                from podium_actors.frontends.over_http.server import serve
            asyncio.run(serve(settings, Gate(args.host, settings.http_token), args.http))
        return 0


class ExportTrace:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        about = "a trace.json or its folder; default: the newest"
        parser.add_argument("trace", nargs="?", metavar="TRACE", help=about)
        about = "the .html file to write; default: named after the trace, in this folder"
        parser.add_argument("-o", "--out", metavar="FILE", help=about)

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        from podium_actors.automation.runs.store import store_in
        from podium_actors.errors import Code, PodiumError, invalid
        from podium_actors.frontends.dashboard.page import render_trace
        from podium_actors.frontends.dashboard.traces import newest_traces
        from podium_actors.runtime.files import user_path, write_atomically
        from podium_actors.settings import Settings

        if args.trace:
            path = user_path(args.trace)
        else:
            settings = Settings.load()
            store = store_in(settings.state_dir, settings.max_trace_mb).folder
            if not (newest := newest_traces(store, most=1)):
                remedy = "Run a flow first. For one on stand-ins, give the path that it named."
                raise PodiumError(Code.NOT_FOUND, f"{store} holds no trace.", remedy)
            path = store / str(newest[0]["id"])
        out = user_path(args.out or f"{(path if path.is_dir() else path.parent).name}.html")
        if out.suffix.lower() not in (".html", ".htm"):
            raise invalid(f"{out} is not the name of an HTML file.", "End it with .html.")
        write_atomically(out, render_trace(path).encode())
        say(str(out))
        return 0
