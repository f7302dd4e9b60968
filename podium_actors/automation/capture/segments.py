"""Named recordings, known again by their fingerprint. Everything here blocks."""

import threading
from pathlib import Path
from typing import Any

from podium_actors.automation.saved.project import Project
from podium_actors.errors import invalid
from podium_actors.formats.json_file import from_the_future, parse_json, render_json
from podium_actors.runtime.files import write_atomically
from podium_actors.runtime.user_files import read_text

VERSION = 1  # of each entry, since the file is a bare array

# A change reads the file and writes it back, so two at once would lose one.
_changing = threading.Lock()


def registry_of(project: Project) -> Path:
    return project.root / "segments" / "registry.json"


def segments_in(path: Path) -> list[dict[str, Any]]:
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
    with _changing:
        entries = segments_in(path)
        others = [each for each in entries if each["name"] != entry["name"]]
        write_atomically(path, render_json([*others, {"version": VERSION, **entry}], path))
    return len(others) < len(entries)
