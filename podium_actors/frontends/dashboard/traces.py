"""Stored traces, read for showing. All of it blocks, so the server calls it in a thread."""

import base64
import functools
import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec

from podium_actors.automation.runs.store import TRACE_FILE
from podium_actors.automation.runs.trace import VERSION
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.media.images import png_within, shrunk
from podium_actors.runtime.files import explained

MAX_BYTES = 128 * 2**20
MAX_PICTURES = 300
LISTED = 100
_PICTURE_SIDE = 900
_PLAIN_NAME = re.compile(r"\w[\w.-]{0,199}")


class _Event(msgspec.Struct, rename="camel"):
    type: str
    at_ms: float


class _Track(msgspec.Struct, rename="camel"):
    name: str
    status: str
    at_ms: float
    duration_ms: float
    events: list[_Event]
    udid: str | None = None


class _Screen(msgspec.Struct):
    bounds: tuple[float, float, float, float]
    elements: list[tuple[str, str, str, str, tuple[float, float, float, float]]]


class _Trace(msgspec.Struct, rename="camel"):
    """What the viewer relies on. It shows every other key as it comes."""

    version: int
    tool: str
    status: str
    started_at: str
    duration_ms: float
    tracks: list[_Track]
    screens: list[_Screen]


def _read(path: Path) -> dict[str, Any]:
    remedy = f"Give the {TRACE_FILE} that a run named, or its folder."
    with explained("read", path):
        if path.stat().st_size > MAX_BYTES or not path.is_file():
            raise invalid(f"{path} is not a file of at most {MAX_BYTES >> 20} MiB.", remedy)
        data = path.read_bytes()
    try:
        match document := json.loads(data, parse_constant=str):
            case {"version": int(version), "producer": str()} if version > VERSION:
                message = f"{path} has format version {version}, and this program reads {VERSION}."
                raise invalid(message, "Update podium-actors.")
        msgspec.convert(document, _Trace)
    except (ValueError, RecursionError, msgspec.ValidationError) as error:
        raise invalid(f"{path} is not a trace: {excerpt(str(error))}.", remedy) from None
    return dict(document)


def load_trace(path: Path) -> dict[str, Any]:
    """With its screenshots under `pictures`, as data URLs by file name."""
    path = path / TRACE_FILE if path.is_dir() else path
    document = _read(path)
    events = (event for track in document["tracks"] for event in track["events"])
    names = [str(event.get("file")) for event in events if event["type"] == "screenshot"]
    pictures = {}
    for name in filter(_PLAIN_NAME.fullmatch, names[:MAX_PICTURES]):
        file = path.with_name(name)
        with suppress(OSError, PodiumError):  # the viewer says that it is missing
            if file.is_file() and not file.is_symlink():
                small = shrunk(png_within(file.read_bytes()), _PICTURE_SIDE)
                pictures[name] = (
                    f"data:{small.mime_type};base64,{base64.b64encode(small.data).decode()}"
                )
    return {**document, "pictures": pictures}


def stored_trace(store: Path, name: str) -> Path:
    if _PLAIN_NAME.fullmatch(name) and (path := store / name / TRACE_FILE).is_file():
        return path
    raise PodiumError(
        Code.NOT_FOUND, "There is no such trace.", "The oldest are deleted: choose a newer one."
    )


def newest_traces(store: Path, most: int = LISTED) -> list[dict[str, object]]:
    written = []
    for path in store.glob(f"*/{TRACE_FILE}"):
        with suppress(OSError):  # it may be pruned at any moment
            written.append((path.stat().st_mtime_ns, path))
    return list(filter(None, (_summary(path) for _, path in sorted(written, reverse=True)[:most])))


@functools.lru_cache(4 * LISTED)  # a trace is written once
def _summary(path: Path) -> dict[str, object] | None:
    try:
        document = _read(path)
    except PodiumError:
        return None
    tracks = document["tracks"]
    return {
        "id": path.parent.name,
        **{key: document[key] for key in ("tool", "status", "startedAt", "durationMs")},
        "flows": list(dict.fromkeys(track["name"] for track in tracks))[:3],
        "devices": len({track.get("udid") for track in tracks} - {None}),
    }
