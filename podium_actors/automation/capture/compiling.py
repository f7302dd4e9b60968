"""From a recording to its files. It blocks, so it belongs in a thread."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from secrets import token_hex

import msgspec

from podium_actors.automation.capture.script import MARK, Script, script_of
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.capture.journey import Journey, journey_of
from podium_actors.formats.capture.records import Recording
from podium_actors.formats.capture.timeline import timeline_of
from podium_actors.formats.json_bytes import pretty
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.stubs.writing import MockingConfig, Stubs, stubs_of
from podium_actors.formats.traffic.exchange import iso
from podium_actors.runtime.files import explained, write_atomically

MANIFEST_VERSION = 1


@dataclass(frozen=True)
class Wish:
    yaml_path: Path
    mocking: MockingConfig = field(default_factory=MockingConfig)
    conditions: Sequence[str] = ()
    keep_secrets: bool = False


@dataclass(frozen=True)
class Compiled:
    journey: Journey
    script: Script
    stubs: Stubs
    folder: Path


def check_output(path: Path) -> None:
    with explained("write", path):
        if path.exists() and not (path.is_file() and _is_ours(path)):
            raise PodiumError(
                Code.FILE_ERROR,
                f"{path} exists and is not a recorded flow, so it was left alone.",
                "Give outputPath the path of a new .yaml file.",
            )
        path.parent.mkdir(parents=True, exist_ok=True)


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(MARK)) in (b"", MARK.encode())


def _presentable(recording: Recording, scrubber: Scrubber) -> Recording:
    """With no secret in a URL or an error, which is all that reports show of a request."""
    shown = [
        msgspec.structs.replace(e, url=scrubber.url(e.url), error=e.error and scrubber.url(e.error))
        for e in recording.exchanges
    ]
    return replace(recording, exchanges=shown)


def compile_recording(recording: Recording, secrets: Collection[str], wish: Wish) -> Compiled:
    check_output(wish.yaml_path)
    scrubber = Scrubber(recording.exchanges, secrets)
    opening, shown = recording.opening, _presentable(recording, scrubber)
    journey = journey_of(shown)
    script = script_of(opening, journey, wish.yaml_path.parent, wish.conditions)
    stubs = stubs_of(
        recording.exchanges, wish.mocking, scrubber=scrubber, keep_secrets=wish.keep_secrets
    )
    manifest = {
        "version": MANIFEST_VERSION,
        "sessionId": opening.id,
        "createdAt": iso(recording.ended_at),
        "mockingConfig": wish.mocking.model_dump(by_alias=True, exclude_none=True),
        "routes": stubs.routes,
    }
    folder = wish.yaml_path.with_name(f"session-{opening.id}")
    with _replacing(folder) as draft:
        for name in ("mappings", "__files"):
            (draft / "wiremock" / name).mkdir(parents=True)
        for name, data in stubs.files.items():
            with open(os.path.join(draft, "wiremock", name), "wb") as file:  # noqa: PTH118, PTH123 - paths cost as much as the writes
                file.write(data)
        (draft / "manifest.json").write_bytes(pretty(manifest))
        (draft / "timeline.json").write_bytes(pretty(timeline_of(shown, journey)))
    write_atomically(wish.yaml_path, script.yaml.encode(errors="replace"))
    return Compiled(journey, script, stubs, folder)


@contextmanager
def _replacing(folder: Path) -> Iterator[Path]:
    """No stub of an earlier compilation is left among the new ones."""
    draft, old = (folder.with_name(f".{token_hex(6)}.part") for _ in range(2))
    try:
        with explained("write", folder):
            yield draft
            if folder.exists():
                folder.rename(old)
            draft.rename(folder)
    finally:
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)
