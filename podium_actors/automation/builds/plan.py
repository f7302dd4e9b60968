"""What a caller asks of a build tool, and what each tool must be able to do about it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, Field

from podium_actors.automation.steps import Artifact, InputFile
from podium_actors.devices.sources import DeviceInfo
from podium_actors.formats.build_log import BuildLog
from podium_actors.formats.test_results import Tally
from podium_actors.models import Input
from podium_actors.runtime.processes import Argv

MAX_CHOSEN_TESTS = 2000  # they go on one command line


def _no_option(word: str) -> str:
    if not word.strip() or word.startswith("-") or not word.isprintable():
        raise ValueError("must be a name on one line that does not begin with -")
    return word


Word = Annotated[str, AfterValidator(_no_option)]


class Wish(Input):
    action: Literal["build", "test"] = "build"
    project_path: InputFile = Field(min_length=1)
    platform: Literal["ios", "android"] | None = None
    scheme: Word | None = None
    configuration: Word | None = None
    destination: Word | None = None
    derived_data_path: Artifact | None = None
    test_plan: Word | None = None
    only_testing: list[Word] | None = Field(None, max_length=MAX_CHOSEN_TESTS)
    module: Word | None = None
    variant: Word | None = None
    gradle_task: Word | None = None
    test_filter: Word | None = None


@dataclass(frozen=True)
class Product:
    path: Path
    bundle_id: str | None


Stamp = tuple[int, int]


def stamps(paths: Iterable[Path]) -> dict[Path, Stamp]:
    """Taken before and after a run, they tell what it wrote, whatever the disk's clock says."""
    return {path: ((stat := path.lstat()).st_mtime_ns, stat.st_ino) for path in paths}


class Builder(Protocol):
    """One run of a build tool on one project."""

    folder: Path

    async def command(self, devices: Sequence[DeviceInfo]) -> Argv:
        """Also notes what an earlier run left, so that none of it is taken for this run's."""

    async def product(self) -> Product | None: ...

    async def tests(self, log: BuildLog) -> tuple[Tally, str | None]:
        """With a caveat, if they had to be taken from a poorer source."""
