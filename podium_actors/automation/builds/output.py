"""A build tool's output, followed as it is written and kept without its secrets. It blocks."""

from pathlib import Path

from podium_actors.formats.build_log import BuildLog
from podium_actors.formats.redaction import redact_text
from podium_actors.runtime.files import explained

_CHUNK = 256 * 1024


def redacted(line: str) -> str:
    """Xcode prints a script's whole environment, with the equals signs escaped."""
    exported = line.lstrip().startswith("export ")
    return redact_text(line.replace("\\=", "=", 1) if exported else line)


class Transcript:
    def __init__(self, raw: Path, path: Path) -> None:
        self.log = BuildLog()
        self.path = path
        self._raw = raw
        self._offset = 0
        self._unfinished = b""

    def read_on(self) -> bool:
        """Whether there was more."""
        with explained("read", self._raw), self._raw.open("rb") as file:
            file.seek(self._offset)
            data = file.read(_CHUNK)
        self._offset += len(data)
        self.log.feed(data)
        waiting = self._unfinished + data
        cut = waiting.rfind(b"\n") + 1 or (len(waiting) if len(waiting) > _CHUNK else 0)
        self._unfinished = waiting[cut:]
        self._keep(waiting[:cut])
        return bool(data)

    def end(self) -> None:
        self.log.end()
        self._keep(self._unfinished)

    def _keep(self, lines: bytes) -> None:
        text = "\n".join(map(redacted, lines.decode(errors="surrogateescape").split("\n")))
        with explained("write", self.path):
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open("ab") as file:
                file.write(text.encode(errors="surrogateescape"))
