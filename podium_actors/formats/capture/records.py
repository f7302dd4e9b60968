"""A recording's journal: one JSON record to a line. Times are milliseconds since the epoch."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass, field
from typing import Annotated, Literal

import msgspec

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.json_bytes import encoded
from podium_actors.formats.json_file import from_the_future
from podium_actors.formats.traffic.exchange import Exchange

VERSION = 1

Source = Literal["dispatched", "inferred", "tracked"]


class Target(msgspec.Struct, frozen=True, omit_defaults=True, rename="camel"):
    """How a replay finds an element again. Every part that is given must hold."""

    id: str = ""
    text: str = ""  # whole and literal
    index: int | None = None
    query: str = ""  # a caller's `target`
    pattern: str = ""  # a caller's `text`
    contains: bool = False
    point: tuple[int, int] | None = None
    label: str = ""  # for people only

    @property
    def name(self) -> str:
        return self.id or self.label or self.text or self.query or self.pattern

    @property
    def words(self) -> tuple[str, ...]:
        return tuple(filter(None, (self.id, self.label, self.text, self.query, self.pattern)))


class Record(
    msgspec.Struct, frozen=True, kw_only=True, omit_defaults=True, rename="camel", tag_field="type"
):
    pass


class Opening(Record, frozen=True, kw_only=True, tag="opening"):
    version: int
    id: str
    at: float
    udid: str
    platform: str
    app_id: str
    traffic: str
    name: str = ""
    domains: tuple[str, ...] = ()
    track_paths: tuple[str, ...] = ()
    poll_ms: int = 0
    settle_ms: int = 0


class Interaction(Record, frozen=True, kw_only=True, tag="interaction"):
    at: float
    action: str
    source: Source = "dispatched"
    lasted: float = 0  # where its last touch or key comes later than its first
    target: Target | None = None
    text: str = ""  # what was typed; or a key, a direction, an app, a URL, a flow's name
    variable: str = ""  # stands for a text that is not kept
    options: tuple[str, ...] = ()  # clear, submit, long, double, system, failed, opaque
    stroke: tuple[Annotated[str, msgspec.Meta(pattern=r"^-?[0-9]{1,9}\Z")], ...] = ()
    flow: int = 0  # the number of the flow that it is, or is a part of
    path: str = ""
    doubt: str = ""


class Request(Record, frozen=True, kw_only=True, tag="request"):
    exchange: Exchange


class Poll(Record, frozen=True, kw_only=True, tag="poll"):
    at: float
    result: Literal["baseline", "same", "changed", "error", "paused"]
    took: int = 0


class Gap(Record, frozen=True, kw_only=True, tag="gap"):
    """Traffic is known to have been missed."""

    why: str


class Lifecycle(Record, frozen=True, kw_only=True, tag="lifecycle"):
    at: float
    status: Literal["compiling", "done", "aborted"]
    why: str = ""
    yaml_path: str = ""
    stubs_dir: str = ""
    fingerprint: str = ""
    exported_at: float | None = None


Entry = Opening | Interaction | Request | Poll | Gap | Lifecycle


class _Versioned(msgspec.Struct):
    version: int


@dataclass
class Recording:
    opening: Opening
    interactions: list[Interaction] = field(default_factory=list)
    exchanges: list[Exchange] = field(default_factory=list)
    polls: list[Poll] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    lifecycle: list[Lifecycle] = field(default_factory=list)
    redacted: bool = False  # it was read from the journal
    exported_at: float | None = None  # where the traffic is a file's: nothing later is in it

    def add(self, entry: Entry) -> None:
        match entry:
            case Interaction():
                self.interactions.append(entry)
            case Request():
                self.exchanges.append(entry.exchange)
            case Poll():
                self.polls.append(entry)
            case Gap():
                self.gaps.append(entry.why)
            case Lifecycle():
                self.lifecycle.append(entry)
                self.exported_at = entry.exported_at or self.exported_at

    def copy(self) -> "Recording":
        """For a thread to read while the session goes on."""
        return Recording(**{name: copy(value) for name, value in vars(self).items()})

    @property
    def grain_ms(self) -> int:
        """How much later than its time a request may have begun. Some exporters give seconds."""
        archived = self.opening.traffic in ("har", "proxyman")
        return 1000 * (archived and not any(e.started_ms % 1000 for e in self.exchanges))

    @property
    def exported_early(self) -> bool:
        acts = (did for did in self.interactions if not did.action.startswith("assert"))
        last = max((did.at for did in acts), default=0)
        return self.exported_at is not None and self.exported_at < last

    @property
    def ended_at(self) -> float:
        """Of one that was cut off, the last moment at which it is known to have been listening."""
        if self.lifecycle:
            return self.lifecycle[0].at
        moments = [self.opening.at, *(poll.at for poll in self.polls[-1:])]
        moments += (step.at for step in self.interactions)
        return max(moments + [exchange.started_ms for exchange in self.exchanges])


def line_of(entry: Entry) -> bytes:
    return encoded(entry) + b"\n"


def read_journal(lines: Iterable[bytes], name: object) -> Recording:
    """A line that a killed server left unfinished is passed over, and counts as a gap."""
    decoder, rest = msgspec.json.Decoder(Entry), iter(lines)
    first = next(rest, b"")
    try:
        if (version := msgspec.json.decode(first, type=_Versioned).version) > VERSION:
            raise from_the_future(name, version)
        recording = Recording(msgspec.json.decode(first, type=Opening), redacted=True)
    except (msgspec.DecodeError, UnicodeError):
        raise PodiumError(
            Code.FILE_ERROR, f"{name} is not a recording's journal.", "Record the journey again."
        ) from None
    damaged = 0
    for line in filter(bytes.strip, rest):
        try:
            recording.add(decoder.decode(line))
        except (msgspec.DecodeError, UnicodeError):
            damaged += 1
    if damaged:
        recording.gaps.append(f"{damaged} of the journal's lines could not be read.")
    return recording
