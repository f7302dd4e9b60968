"""Reading a HAR file from disk. It blocks, so it belongs in a thread."""

from pathlib import Path

from podium_actors.formats.traffic.exchange import Exchange
from podium_actors.formats.traffic.har_reading import MAX_BYTES, read_har
from podium_actors.runtime.user_files import read_bytes


def load_har(path: Path) -> list[Exchange]:
    return read_har(read_bytes(path, MAX_BYTES), str(path))
