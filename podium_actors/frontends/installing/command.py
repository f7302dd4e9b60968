"""The commands `install` and `uninstall`."""

# Completion loads this module, so each command imports what it needs when it runs.
# ruff: noqa: PLC0415

import argparse
import os
import shutil
import sys
from functools import partial
from pathlib import Path

from podium_actors.errors import Code, PodiumError, invalid
from podium_actors.frontends.installing.clients import CLIENTS, Client
from podium_actors.frontends.installing.files import Edit, change
from podium_actors.frontends.terminal.text import say
from podium_actors.runtime.files import explained, user_path


def _add_folder(parser: argparse.ArgumentParser, flag: str, about: str) -> None:
    parser.add_argument(flag, nargs="?", const=".", metavar="DIR", help=about)


class Install:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        parser.add_argument("client", choices=list(CLIENTS))
        parser.add_argument("--undo", action="store_true", help="take it out again")
        parser.add_argument("--dry-run", action="store_true", help="only name the files to change")
        _add_folder(parser, "--project", "configure this repository, not the user")
        about = "also point this repository's agent instructions at the guide"
        _add_folder(parser, "--instructions", about)

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        from podium_actors.frontends.installing import edits

        client = CLIENTS[args.client]
        config = client.own_file(os.environ)
        if args.project:
            config = _within(args.project, client.project_file, args.client)
        entry = None if args.undo else _entry(client, args)
        wanted: dict[Path, Edit] = {config: partial(edits.with_server, config, client, entry)}
        if args.instructions:
            notes = _within(args.instructions, client.instructions_file, args.client)
            wanted[notes] = partial(edits.with_pointer, wanted=not args.undo)
        changed = change(wanted, dry_run=args.dry_run)
        for path in wanted:
            if path not in changed:
                say(f"Nothing to change in {path}")
        if entry and (args.sandbox or args.sandbox_ios):  # perhaps only from the environment
            say(
                "It will see stand-in phones only. For real ones, install again without "
                "--sandbox or PODIUM_SANDBOX."
            )
        if config in changed and not args.dry_run:
            say(f"Restart {args.client} for it to take effect.")
        return 0


class Uninstall:
    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        about = "also stop the daemons, and delete the state folder with its traces and recordings"
        parser.add_argument("--all", action="store_true", help=about)
        parser.add_argument("--dry-run", action="store_true", help="only say what would go")
        _add_folder(parser, "--project", "also from this repository's files and agent instructions")

    @staticmethod
    def run(args: argparse.Namespace) -> int:
        from podium_actors.frontends.installing import edits

        wanted: dict[Path, Edit] = {}
        for name, client in CLIENTS.items():
            configs = [client.own_file(os.environ)]
            if args.project and client.project_file:
                configs.append(_within(args.project, client.project_file, name))
                notes = _within(args.project, client.instructions_file, name)
                wanted[notes] = partial(edits.with_pointer, wanted=False)
            wanted |= {path: partial(edits.with_server, path, client, None) for path in configs}
        if not change(wanted, dry_run=args.dry_run):
            say("No client has it.")
        if args.all:
            _delete_state(dry_run=args.dry_run)
        say("Remove the program with what installed it, such as `pipx uninstall podium-actors`.")
        return 0


def _delete_state(*, dry_run: bool) -> None:
    from podium_actors.frontends.daemon.client import STOPPING_S, every_daemon
    from podium_actors.settings import Settings

    stopped = [dry_run or found.dismiss("now", STOPPING_S) for found in every_daemon()]
    if not all(stopped):
        raise PodiumError(Code.BUSY, "A daemon is still stopping.", "Run the command again.")
    if stopped:
        say(f"{'Would stop' if dry_run else 'Stopped'} {len(stopped)} daemon(s)")
    folder = Settings.load().state_dir
    if not folder.exists():
        return
    if os.environ.get("PODIUM_STATE_DIR", "").strip():  # it may hold other things too
        say(f"{folder} is your own PODIUM_STATE_DIR, so it is left for you to delete.")
        return
    if any(folder.glob("conditions/*.json")):
        raise PodiumError(
            Code.COMMAND_FAILED,
            f"{folder} was kept: it knows how a device was before its conditions were set.",
            "Run `podium-actors settings --restore` for each device in its folder conditions, "
            "or delete that folder.",
        )
    if not dry_run:
        with explained("remove", folder):
            shutil.rmtree(folder)
    say(f"{'Would delete' if dry_run else 'Deleted'} {folder}")


def _within(folder: str, name: str | None, client: str) -> Path:
    if name is None:
        raise invalid(f"{client} reads no file of a repository.", "Leave that option out.")
    if not user_path(folder).is_dir():
        raise invalid(f"{user_path(folder)} is not a folder.", "Give the repository's folder.")
    return user_path(folder) / name


def _entry(client: Client, args: argparse.Namespace) -> dict[str, object]:
    """A desktop client needs the whole path. A repository's file is shared, so it has none."""
    counts = {"--sandbox": args.sandbox, "--sandbox-ios": args.sandbox_ios}
    flags = [word for flag, count in counts.items() if count for word in (flag, str(count))]
    script = shutil.which("podium-actors", path=Path(sys.executable).parent)
    command = [script] if script else [sys.executable, "-m", "podium_actors"]
    program, *words = ["podium-actors"] if args.project else command
    transport = {"type": "stdio"} if client.names_the_transport else {}
    return {**transport, "command": program, "args": [*words, *flags]}
