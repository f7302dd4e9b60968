"""Named recordings, known again by their fingerprint. Everything here blocks."""

import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from podium_actors.automation.saved.project import Project
from podium_actors.errors import invalid
from podium_actors.formats.json_file import from_the_future, parse_json, render_json
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.user_files import read_text

VERSION = 1  # of each entry, since the file is a bare array
_PATHS = ("yamlPath", "stubsDir")  # from the project's root if they are in it, since it is shared

# A change reads the file and writes it back, so two at once would lose one.
_changing = threading.Lock()


def registry_of(project: Project) -> Path:
    return project.root / "segments" / "registry.json"


def segments_in(path: Path) -> list[dict[str, Any]]:
    """With absolute paths."""
    root = path.parents[1]
    return [_with_paths(entry, lambda given: str(root / given)) for entry in _entries(path)]


def _with_paths(entry: dict[str, Any], change: Callable[[Path], str]) -> dict[str, Any]:
    given = {key: entry[key] for key in _PATHS if isinstance(entry.get(key), str)}
    return entry | {key: change(Path(text)) for key, text in given.items()}


def _entries(path: Path) -> list[dict[str, Any]]:
    entries = parse_json(read_text(path), path) if path.exists() else []
    if not isinstance(entries, list) or not all(map(_is_an_entry, entries)):
        raise invalid(f"{path} should list objects with a name and a fingerprint.", "Correct it.")
    for entry in entries:
        if isinstance(version := entry.get("version"), int) and version > VERSION:
            raise from_the_future(path, version)
    return entries


def _is_an_entry(entry: object) -> bool:
    keys = ("name", "fingerprint")
    return isinstance(entry, dict) and all(isinstance(entry.get(key), str) for key in keys)


def segment_keys(entry: dict[str, Any]) -> dict[str, Any]:
    return {key: entry[key] for key in ("name", "fingerprint", "yamlPath") if key in entry}


def register(path: Path, entry: dict[str, Any]) -> bool:
    """Whether it replaced an older one of its name."""
    root = path.parents[1]

    def portable(given: Path) -> str:
        return given.relative_to(root).as_posix() if given.is_relative_to(root) else str(given)

    with _changing:
        entries = _entries(path)
        others = [each for each in entries if each["name"] != entry["name"]]
        kept = [_with_paths(each, portable) for each in (*others, {"version": VERSION, **entry})]
        write_atomically(path, render_json(kept, path))
    return len(others) < len(entries)
