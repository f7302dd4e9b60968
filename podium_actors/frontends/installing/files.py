"""Changing users' files, each in the encoding, with the mode and through the link that it has."""

import codecs
import json
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path

from podium_actors.errors import invalid
from podium_actors.frontends.terminal.text import say
from podium_actors.runtime.files import explained, staged

MAX_BYTES = 64 * 2**20  # Claude Code keeps each project's history in its file
_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before UTF-16's, with which it begins
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}

Edit = Callable[[str], str]


def change(wanted: Mapping[Path, Edit], *, dry_run: bool) -> list[Path]:
    """Those that were not as wanted. A mistake in one changes none."""
    edited = {path: data for path in wanted if (data := _edited(path, wanted[path])) is not None}
    for path, data in edited.items():
        if not dry_run:
            _write(path, data)
        say(f"{'Would change' if dry_run else 'Changed'} {path}")
    return list(edited)


def _edited(path: Path, edit: Edit) -> bytes | None:
    with explained("read", path):
        if path.exists() and not (path.is_file() and path.stat().st_size <= MAX_BYTES):
            message = f"{path} is not a file of at most {MAX_BYTES >> 20} MiB."
            raise invalid(message, "Make the change by hand.")
        data = path.read_bytes() if path.exists() else b""
        mark = next((mark for mark in _MARKS if data.startswith(mark)), b"")
        encoding = _MARKS.get(mark) or json.detect_encoding(data)
        errors = "surrogateescape" if encoding == "utf-8" else "strict"
        text = data[len(mark) :].decode(encoding, errors)
    changed = edit(text)
    return None if changed == text else mark + changed.encode(encoding, errors)


def _write(path: Path, data: bytes) -> None:
    """Through a link, as dotfiles often are, and no more readable than before: it may hold keys."""
    if data.strip() in (b"", b"{}") and not path.is_symlink():  # it held only what we had put in
        with explained("remove", path):
            path.unlink()
        return
    path = path.resolve()
    with staged(path) as draft:
        draft.touch(0o600 if path.exists() else 0o666)
        draft.write_bytes(data)
        if path.exists():
            shutil.copymode(path, draft)
