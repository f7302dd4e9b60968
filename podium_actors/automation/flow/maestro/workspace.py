"""Which flows of a folder run, and in what order. It reads files, so it belongs in a thread."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from collections.abc import Set as AbstractSet
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict

from podium_actors.automation.batch import FATAL
from podium_actors.automation.confinement import confine_read
from podium_actors.automation.flow.maestro.checking import build, check
from podium_actors.automation.flow.maestro.compiler import INLINE, compile_file, compile_text
from podium_actors.automation.flow.maestro.control import Header, Words
from podium_actors.automation.flow.model import Flow
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.user_text import MistakeError
from podium_actors.formats.user_yaml import line_of, load_document, load_documents
from podium_actors.runtime.user_files import file_named, read_text
from podium_actors.settings import Settings
from podium_actors.ui.select.maestro import Written
from podium_actors.ui.select.patterns import whole_match

MAX_FLOWS = 2_000
MAX_WALKED = 50_000

_CONFIGS = ("config.yaml", "config.yml")
_GLOB_PART = re.compile(r"\*\*|\[!?[^\]]+\]|\{[^{}]*\}|.", re.DOTALL)
_WILDCARDS = {"**": ".*", "*": "[^/]*", "?": "[^/]"}


class _Order(Written):
    continue_on_failure: bool = True
    flows_order: Words


class _Config(Written):
    model_config = ConfigDict(extra="ignore")  # the rest is for Maestro's cloud

    flows: Words
    include_tags: Words
    exclude_tags: Words
    execution_order: _Order | None = None


_CONFIG_KEYS = {
    *("flows", "includeTags", "excludeTags", "executionOrder", "baselineBranch"),
    *("notifications", "disableRetries", "platform", "testOutputDir"),
}


@dataclass(frozen=True)
class Entry:
    path: str
    flow: Flow | None = None
    error: PodiumError | None = None


@dataclass(frozen=True)
class Suite:
    entries: Sequence[Entry]
    ordered: int = 0  # so many at the front run one after another
    continue_on_failure: bool = True  # else a failure among those skips the rest of them

    @property
    def flows(self) -> list[Flow]:
        """Raises the first mistake, so that none runs unless all can."""
        if error := next((entry.error for entry in self.entries if entry.error), None):
            raise error
        return [entry.flow for entry in self.entries if entry.flow]

    def goes_on(self, position: int, failures: AbstractSet[Code]) -> bool:
        """Whether one device runs the flow at `position`, after what has failed on it."""
        if not failures.isdisjoint(FATAL):
            return False
        return not failures or self.continue_on_failure or position >= self.ordered


def load_text(text: str, settings: Settings) -> Suite:
    try:
        return Suite([Entry(INLINE, compile_text(text, settings))])
    except PodiumError as error:
        return Suite([Entry(INLINE, error=error)])


def load_files(paths: Sequence[Path], settings: Settings) -> Suite:
    return Suite([_entry(path, settings) for path in paths])


def load_folder(
    folder: Path, settings: Settings, include: Sequence[str] = (), exclude: Sequence[str] = ()
) -> Suite:
    confine_read(folder, settings)
    if not os.path.isdir(folder):  # noqa: PTH112 - this one never raises
        raise PodiumError(Code.FILE_ERROR, f"There is no folder {folder}.", "Check the path.")
    config, mistake_at = _config_of(folder, settings)
    headers = {
        path: _header(documents)
        for path in _selected(folder, config.flows or ["*"])
        if not _is_a_config(documents := _documents(path))
    }
    if not headers:
        raise invalid(
            f"No flow in {folder} matches {excerpt(', '.join(config.flows or ['*']))}.",
            'Subfolders count only if config.yaml lists them, as in flows: ["**"]. '
            "A flow of steps (.json) runs by its name, or in files.",
        )
    wanted, unwanted = {*include, *config.include_tags}, {*exclude, *config.exclude_tags}
    named = {}
    for path, header in headers.items():
        # A flow whose tags cannot be read stays in, so that its mistake is reported.
        tags = set(header.tags) if header else wanted - unwanted
        if (not wanted or tags & wanted or not header) and not tags & unwanted:
            named[path] = (header and header.name) or path.stem
    if not named:
        raise invalid(
            f"The tags leave none of the {len(headers)} flows in {folder}.",
            "Check includeTags and excludeTags, in the call and in config.yaml.",
        )
    order = config.execution_order or _Order.model_validate({})
    first = _in_order(named, order.flows_order, mistake_at)
    entries = [_entry(path, settings) for path in dict.fromkeys([*first, *named])]
    return Suite(entries, len(first), order.continue_on_failure)


def _entry(path: Path, settings: Settings) -> Entry:
    try:
        return Entry(str(path), compile_file(path, settings))
    except PodiumError as error:
        return Entry(str(path), error=error)


def _config_of(folder: Path, settings: Settings) -> tuple[_Config, tuple[str, int]]:
    """With the file and line of its order of flows."""
    if path := file_named(folder, *_CONFIGS):
        confine_read(path, settings)
    given = (load_document(read_text(path), str(path), typed=False) if path else None) or {}
    at = str(path), line_of(given, ["executionOrder", "flowsOrder"])
    if foreign := check(_Config, given, "config", str(path), 1):
        fix = "executionOrder takes flowsOrder and continueOnFailure."
        raise MistakeError(*at, f"{foreign[0]} is not an option.", fix)
    return build(_Config, "config", given), at


def _in_order(named: dict[Path, str], order: Sequence[str], at: tuple[str, int]) -> list[Path]:
    """Tags may leave out the end of a sequence, but not a flow that a later one builds on."""
    by_name = {name: path for path, name in named.items()}
    order = list(dict.fromkeys(order))
    present = [name for name in order if name in by_name]
    if absent := [name for name in order[: len(present)] if name not in by_name]:
        problem = f"flowsOrder names {excerpt(absent[0], 60)}, which is not among the flows to run."
        raise MistakeError(*at, problem, "Give a flow's name, or its file's without .yaml.")
    return [by_name[name] for name in present]


def _documents(path: Path) -> list[object]:
    """None of a file with a mistake, which compiling it will report."""
    with suppress(PodiumError):
        return [document.value for document in load_documents(read_text(path), str(path))]
    return []


def _header(documents: Sequence[object]) -> Header | None:
    with suppress(ValueError, IndexError):
        return Header.model_validate({} if isinstance(documents[0], list) else documents[0])
    return None


def _is_a_config(documents: Sequence[object]) -> bool:
    return (
        len(documents) == 1
        and isinstance(given := documents[0], dict)
        and set(given) <= _CONFIG_KEYS
    )


def _selected(folder: Path, globs: Sequence[str]) -> list[Path]:
    positive = [glob for glob in globs if not glob.startswith("!")]
    negative = [glob[1:] for glob in globs if glob.startswith("!")]
    deep = any("/" in glob or "**" in glob for glob in positive)
    names = sorted(_yaml_files(folder, deep=deep))
    wanted, unwanted = _any_of(positive), _any_of(negative)
    paths = [folder / name for name in names if wanted(name) and not unwanted(name)]
    if len(paths) > MAX_FLOWS:
        raise invalid(f"{folder} has over {MAX_FLOWS:,} flows.", "Run it in parts.")
    return paths


def _any_of(globs: Sequence[str]) -> Callable[[str], bool]:
    """The letter case of a file's suffix does not count."""
    tests = [whole_match(f"(?-i:{_regex(glob.removeprefix('./'))})") for glob in globs]

    def matches(name: str) -> bool:
        stem, _, suffix = name.rpartition(".")
        return any(test(n) for test in tests if test for n in {name, f"{stem}.{suffix.lower()}"})

    return matches


def _yaml_files(folder: Path, *, deep: bool) -> Iterator[str]:
    walked = 0
    for parent, folders, files in os.walk(folder):
        walked += len(folders) + len(files)
        if walked > MAX_WALKED:
            raise invalid(f"{folder} holds over {MAX_WALKED:,} files.", "Name the flows' folder.")
        for name in files:
            # Copying from a Mac leaves a ._ companion beside each file.
            lower = name.lower()
            if lower.endswith((".yaml", ".yml")) and name[:2] != "._" and lower not in _CONFIGS:
                yield Path(parent, name).relative_to(folder).as_posix()
        if not deep:
            return


def _regex(glob: str) -> str:
    """Java's globs, in which only ** crosses a slash."""

    def translated(match: re.Match[str]) -> str:
        part = match[0]
        if len(part) > 1 and part[0] == "{":
            return f"(?:{'|'.join(map(_regex, part[1:-1].split(',')))})"
        if len(part) > 1 and part[0] == "[":
            return part.replace("[!", "[^", 1)
        return _WILDCARDS.get(part) or re.escape(part)

    return _GLOB_PART.sub(translated, glob)
