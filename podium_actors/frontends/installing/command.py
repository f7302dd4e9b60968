"""The command itself: which files, and writing them as they were found."""

import argparse
import codecs
import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from podium_actors.errors import invalid
from podium_actors.frontends.installing.clients import CLIENTS, Client
from podium_actors.runtime.files import explained, staged, user_path

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

Edit = Callable[[str], str]


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("client", choices=list(CLIENTS))
    parser.add_argument("--undo", action="store_true", help="take it out again")
    parser.add_argument("--dry-run", action="store_true", help="only name the files to change")
    places = {
        "--project": "configure this repository, not the user",
        "--instructions": "also point this repository's agent instructions at the guide",
    }
    for flag, about in places.items():
        parser.add_argument(flag, nargs="?", const=".", metavar="DIR", help=about)


def run(args: argparse.Namespace) -> int:
    from podium_actors.frontends.installing import edits  # noqa: PLC0415 - completion needs none

    client = CLIENTS[args.client]
    config = client.own_file(os.environ)
    if args.project:
        config = _within(args.project, client.project_file, args.client)
    entry = None if args.undo else _entry(client, args)
    wanted: dict[Path, Edit] = {
        config: lambda text: edits.with_server(text, config, client.key, entry)
    }
    if args.instructions:
        notes = _within(args.instructions, client.instructions_file, args.client)
        wanted[notes] = lambda text: edits.with_pointer(text, wanted=not args.undo)
    # All are worked out before any is written, so that a mistake in one changes none.
    changes = {path: _edited(path, edit) for path, edit in wanted.items()}
    for path, data in changes.items():
        if data is not None and not args.dry_run:
            _write(path, data)
        done = "Would change" if args.dry_run else "Changed"
        sys.stdout.write(f"{'Nothing to change in' if data is None else done} {path}\n")
    if changes[config] is not None and not args.dry_run:
        sys.stdout.write(f"Restart {args.client} for it to take effect.\n")
    return 0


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


def _edited(path: Path, edit: Edit) -> bytes | None:
    """In the file's own encoding. None if it is as wanted already."""
    with explained("read", path):
        data = path.read_bytes() if path.exists() else b""
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding = _MARKS.get(mark, "utf-8")
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        text = data[len(mark) :].decode(encoding, errors)
    changed = edit(text)
    untouched = changed == text or (not text and changed.strip() == "{}")
    return None if untouched else mark + changed.encode(encoding, errors)


def _write(path: Path, data: bytes) -> None:
    """Through a link, as dotfiles often are, and no more readable than before: it may hold keys."""
    linked, path = path.is_symlink(), path.resolve()
    with staged(path) as draft:
        draft.touch(0o600 if path.exists() else 0o666)
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
    if data.strip() in (b"", b"{}") and not linked:  # it held only what we had put in
        path.unlink()
