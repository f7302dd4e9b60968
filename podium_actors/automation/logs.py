"""Reading a device's log: whose lines, which of them, and as what text."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from podium_actors.devices.device import Observer
from podium_actors.devices.diagnostics import Logging
from podium_actors.devices.logs import Logs
from podium_actors.formats.device_log import LEVELS, Level
from podium_actors.formats.redaction import redact_text
from podium_actors.runtime.threads import offload

APPLE_SUBSYSTEMS = ("com.apple.*",)
LINE_BYTES = 4200  # above the longest that Android writes


@dataclass(frozen=True)
class Sieve:
    level: Level = "verbose"
    exclude: Sequence[str] = APPLE_SUBSYSTEMS
    tests: Sequence[Callable[[str], bool]] = ()

    def lines(self, backend: Logging, records: Iterable[bytes]) -> Iterator[str | None]:
        """One for each record, None for those left out. It belongs in a thread."""
        levels = LEVELS[LEVELS.index(self.level) :]
        for raw in records:
            record = backend.record(raw.decode(errors="replace"))
            wanted = (
                record is not None
                and record.level in levels
                and not any(fnmatchcase(record.tag, mask) for mask in self.exclude)
                and all(test(f"{record.tag}: {record.text}") for test in self.tests)
            )
            yield _fitted(redact_text(str(record))) if wanted else None


def _fitted(line: str) -> str:
    data = line.encode(errors="replace")
    return line if len(data) <= LINE_BYTES else data[:LINE_BYTES].decode(errors="ignore") + "…"


async def past_lines(
    observer: Observer, app: str | None, seconds: float, sieve: Sieve, *, crashes: bool = False
) -> list[str]:
    async def read(backend: Logging) -> list[str]:
        records = await backend.past(app, seconds, crashes=crashes)
        return await offload(
            lambda: list(filter(None, sieve.lines(backend, records))), owner=observer.device.id
        )

    return (await observer.read(observer.driver.logs, read)).value


async def recent_logs(
    observer: Observer, app: str | None = None, seconds: float = 60, most: int = 50
) -> list[str]:
    """The newest lines, in one read that starts no stream. With no app, warnings and worse."""
    stream = observer.device.part(Logs).stream
    if stream and not stream.stopped and app in (None, stream.app):
        records = stream.records.since(stream.records.mark - 20 * most).items
        lines = await offload(lambda: list(filter(None, Sieve().lines(stream.backend, records))))
    else:
        lines = await past_lines(observer, app, seconds, Sieve("verbose" if app else "warning"))
    return lines[-most:]
