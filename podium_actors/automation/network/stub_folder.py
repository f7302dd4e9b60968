"""Reading stubs from disk. It blocks, so it belongs in a thread."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from podium_actors.errors import Code, PodiumError
from podium_actors.formats.stubs.book import Book
from podium_actors.runtime.files import explained
from podium_actors.runtime.user_files import read_bytes, read_text

MAX_FILE = 64 * 2**20
MAX_MAPPINGS = 100_000


@dataclass(frozen=True)
class Shelf:
    book: Book
    fixture: Callable[[str], bytes]
    skipped: Sequence[str] = ()


def load_stubs(path: Path) -> Shelf:
    """A WireMock root, a session's folder that holds one, its `mappings`, or a HAR file."""
    with explained("read", path):
        if path.is_file():
            return _of_har(path)
        roots = (path, path / "wiremock", *([path.parent] if path.name == "mappings" else ()))
        root = next((each.resolve() for each in roots if (each / "mappings").is_dir()), None)
        found = (root / "mappings").rglob("*.[jJ][sS][oO][nN]") if root else ()
        files = sorted(file for file in found if not (file.name.startswith(".") or file.is_dir()))
    if not root or not 0 < len(files) <= MAX_MAPPINGS:
        raise PodiumError(
            Code.FILE_ERROR,
            f"{path} has {len(files):,} files in mappings/, and 1 to {MAX_MAPPINGS:,} are needed.",
            "Give the stubsDir that capture_session returned, a WireMock root or a HAR file.",
        )
    book = Book()
    for file in files:
        book.add(file.relative_to(root).as_posix(), read_text(_inside(root, file), MAX_FILE))
    return Shelf(book, lambda name: read_bytes(_inside(root, root / "__files" / name), MAX_FILE))


def _inside(root: Path, path: Path) -> Path:
    with explained("read", path):
        real = path.resolve()
    if not real.is_relative_to(root):
        raise PodiumError(Code.FILE_ERROR, f"{path} leads out of {root}.", "Copy the file there.")
    return real


def _of_har(path: Path) -> Shelf:
    from podium_actors.formats.stubs.writing import stubs_of  # noqa: PLC0415 - seldom needed
    from podium_actors.runtime.har_files import load_har  # noqa: PLC0415

    stubs, book = stubs_of(load_har(path)), Book()
    for name, data in stubs.files.items():
        if name.startswith("mappings/"):
            book.add(name, data.decode())
    return Shelf(book, lambda name: stubs.files[f"__files/{name}"], stubs.skipped)
