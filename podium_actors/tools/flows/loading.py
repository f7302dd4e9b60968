"""From a call's arguments to checked flows. It is loaded on first use."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, TypeVar

from podium_actors.automation.confinement import confine_path
from podium_actors.automation.runs import playing  # noqa: F401 - whoever loads a flow plays it
from podium_actors.automation.runs.trace import masking
from podium_actors.automation.saved.compiler import Compiler, Program
from podium_actors.automation.saved.folder import holds_steps
from podium_actors.automation.saved.project import load_project
from podium_actors.errors import PodiumError
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context

if TYPE_CHECKING:
    from podium_actors.automation.flow.maestro.workspace import Entry, Suite

T = TypeVar("T")


class MaestroSource(Protocol):
    @property
    def yaml(self) -> str | None: ...
    @property
    def files(self) -> Sequence[str] | None: ...
    @property
    def dir(self) -> str | None: ...
    @property
    def include_tags(self) -> Sequence[str] | None: ...
    @property
    def exclude_tags(self) -> Sequence[str] | None: ...


async def compiler_for(
    ctx: Context,
    project: str | None,
    env: Mapping[str, str] | None,
    *,
    flows_dir: str | None = None,
    bundle_id: str | None = None,
) -> Compiler:
    found = await load_project(ctx.host.settings, project)
    folder = user_path(flows_dir) if flows_dir else found.flows_dir
    if found.config.paths.flows_dir != "flows":  # a caller can set it, with the project tool
        await confine_path(folder, ctx.host.settings)
    return Compiler(ctx.host.settings, found, env, flows_dir=folder, bundle_id=bundle_id)


async def compiled(compiler: Compiler, work: Callable[[], T]) -> T:
    """Raises for any mistake, and for all the variables that have no value at once."""
    with masking(compiler.mask):
        done = await offload(work, owner="flows")
    compiler.require_values()
    return done


def suite_of(source: MaestroSource, compiler: Compiler) -> "Suite":
    from podium_actors.automation.flow.maestro import workspace  # noqa: PLC0415 - it loads yaml

    if source.yaml:
        return workspace.load_text(source.yaml, compiler.settings)
    if source.files:
        paths = [user_path(file) for file in source.files]
        return workspace.Suite([_entry(path, compiler) for path in paths])
    tags = source.include_tags or (), source.exclude_tags or ()
    return workspace.load_folder(user_path(source.dir or ""), compiler.settings, *tags)


def _entry(path: Path, compiler: Compiler) -> "Entry":
    from podium_actors.automation.flow.maestro import workspace  # noqa: PLC0415 - as above

    if not holds_steps(path):
        return workspace.load_files([path], compiler.settings).entries[0]
    try:
        with masking(compiler.mask):
            return workspace.Entry(str(path), compiler.of_file(Path(os.path.realpath(path))).flow)
    except PodiumError as error:
        return workspace.Entry(str(path), error=error)


def programs_of(suite: "Suite", source: MaestroSource, compiler: Compiler) -> list[Program]:
    """A folder's manifest gives its flows their parameters, however they are chosen."""
    described = compiler.folder.manifest if source.dir else {}
    return [
        compiler.of_yaml(flow, described.get(flow.path.stem) if flow.path else None)
        for flow in suite.flows
    ]
