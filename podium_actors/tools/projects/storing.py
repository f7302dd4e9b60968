"""The body of `flow_store`, loaded on first use."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from podium_actors.automation.acting.effects import readable
from podium_actors.automation.capture.segments import registry_of, segment_keys, segments_in
from podium_actors.automation.looking.snapshots import named_screen
from podium_actors.automation.runs.playing import Player, failure_report
from podium_actors.automation.runs.trace import masking, tracing
from podium_actors.automation.saved.compiler import Compiler
from podium_actors.automation.saved.folder import About, checked_name
from podium_actors.automation.saved.project import Project
from podium_actors.automation.saved.waypoints import Waypoint, Waypoints
from podium_actors.automation.trail import trail_of
from podium_actors.errors import PodiumError, excerpt, invalid
from podium_actors.formats.json_file import shaped
from podium_actors.runtime.threads import offload, preload
from podium_actors.runtime.user_files import read_text
from podium_actors.tools.context import Context
from podium_actors.tools.flows.loading import compiled, compiler_for
from podium_actors.tools.paging import PAGE_BYTES, Page
from podium_actors.tools.projects.forms import TOO_LONG, FlowStore, Stored

_WAYPOINTS_SHOWN = 100
_SEGMENTS_SHOWN = 20


async def flow_store(args: FlowStore, ctx: Context) -> Stored:
    pages = ctx.services.pages
    if args.cursor:
        return _page(pages.follow("flows", args.cursor))
    compiler = await compiler_for(
        ctx, args.project, args.env, flows_dir=args.dir, bundle_id=args.bundle_id
    )
    if args.action in ("mark", "unmark") or (args.action in ("save", "delete") and not args.dir):
        compiler.project.require_chosen()
    if args.action == "list":
        flows, names = await offload(lambda: _listed(compiler), owner="flows")
        known = await offload(lambda: segments_in(registry_of(compiler.project)), owner="flows")
        beside = {
            "waypoints": names or None,
            "segments": [*map(segment_keys, known[-_SEGMENTS_SHOWN:])] or None,
        }
        page = pages.first("flows", flows, beside=beside, path=str(compiler.folder.path))
        return _page(page).model_copy(update=beside)
    if args.action == "segment":
        await preload("podium_actors.tools.capture.capturing")
        from podium_actors.tools.capture.capturing import save_segment  # noqa: PLC0415 - seldom needed

        return await save_segment(args.name or "", args.session_id or "", compiler.project, ctx)
    if args.action == "mark":
        return await _mark(args, compiler, ctx)
    if args.action == "goto":
        return await _go_to(args, compiler, ctx)
    work = _ON_FILES[args.action]
    with masking(compiler.mask):
        return await offload(lambda: work(args.name or "", args, compiler), owner="flows")


def _page(page: Page) -> Stored:
    return Stored(
        path=page.about["path"],
        total=page.total,
        flows=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints,
    )


def _listed(compiler: Compiler) -> tuple[list[dict[str, Any]], list[str]]:
    _ = compiler.folder.manifest  # one that cannot be read is an error, not one for each flow
    flows = [_entry(path, compiler) for path in compiler.folder.listed()]
    return flows, Waypoints(compiler.project).names()[:_WAYPOINTS_SHOWN]


def _entry(path: Path, compiler: Compiler) -> dict[str, Any]:
    """One flow's mistake does not hide the others."""
    entry: dict[str, Any] = {"name": path.stem, "path": str(path)}
    try:
        saved = compiler.folder.read(path)
        entry |= saved.about.as_json()
        if saved.steps is not None and (needs := _variables(path.name, compiler)):
            entry["vars"] = needs
    except PodiumError as error:
        entry["error"] = excerpt(compiler.mask(error.message))
    if "description" in entry:
        entry["description"] = excerpt(entry["description"])
    return entry


def _variables(name: str, compiler: Compiler) -> list[str]:
    compiler.needed.clear()
    compiler.of_name(name)
    return list(compiler.needed)


def _get(name: str, _: FlowStore, compiler: Compiler) -> Stored:
    saved = compiler.folder.read(compiler.folder.locate(name))
    result = Stored(name=saved.name, path=str(saved.path), **saved.about.as_json())
    content = read_text(saved.path) if saved.steps is None else saved.steps
    if len(json.dumps([content, result.as_json()])) > PAGE_BYTES:
        return Stored(name=result.name, path=result.path, next=[TOO_LONG])
    return result.model_copy(update={"yaml" if saved.steps is None else "steps": content})


def _save(name: str, args: FlowStore, compiler: Compiler) -> Stored:
    given = {"description": args.description, "tags": args.tags, "params": args.params}
    about, folder = shaped(About, given, "flow_store"), compiler.folder
    path = folder.place_for(name, ".json" if args.steps else ".yaml")
    replaced = path.exists()
    if args.steps:
        compiler.of_steps(name, args.steps, about, saved_at=path)
        folder.save_steps(path, args.steps, about, list(compiler.needed))
    else:
        from podium_actors.automation.flow.maestro.compiler import (  # noqa: PLC0415 - loads yaml
            compile_text,
        )

        compiler.of_yaml(compile_text(args.yaml or "", compiler.settings, folder.path), about)
        folder.save_yaml(path, args.yaml or "", about)
    return Stored(
        name=path.stem, path=str(path), vars=list(compiler.needed), replaced=replaced or None
    )


def _delete(name: str, _: FlowStore, compiler: Compiler) -> Stored:
    compiler.folder.delete(path := compiler.folder.locate(name))
    return Stored(name=path.stem, path=str(path))


def _unmark(name: str, _: FlowStore, compiler: Compiler) -> Stored:
    return Stored(name=name, path=str(Waypoints(compiler.project).delete(name)))


_ON_FILES: dict[str, Callable[[str, FlowStore, Compiler], Stored]] = {
    "get": _get,
    "save": _save,
    "delete": _delete,
    "unmark": _unmark,
}


def _udid(args: FlowStore, project: Project, ctx: Context) -> str:
    own, usual = project.config.udid, ctx.host.settings.default_udid
    if udid := args.udid or ((own or usual) if args.project else (usual or own)):
        return udid
    raise invalid(f"{args.action} needs a device.", "Pass udid, or set the project's device.")


async def _mark(args: FlowStore, compiler: Compiler, ctx: Context) -> Stored:
    name = checked_name(args.name or "")
    observer = await ctx.observe(_udid(args, compiler.project, ctx))
    screen, route = await named_screen(observer), args.steps
    trail = trail_of(observer)
    if route is None:
        trail.hide(compiler.given)
        route, compiler.app_id = trail.route(), trail.app
    compiler.app_id = compiler.app_id or screen.owner or trail.app
    if not compiler.app_id:
        raise invalid("The app in front is not known.", "Pass bundleId.")
    waypoints = Waypoints(compiler.project)

    def save() -> Stored:
        compiler.of_steps(name, route, saved_at=compiler.project.root)
        waypoint = Waypoint(
            screen=compiler.mask(screen.name),
            digest=screen.digest,
            app=compiler.app_id or "",
            route=route,
        )
        path, needs = waypoints.save(name, waypoint), list(compiler.needed) or None
        return Stored(name=name, path=str(path), screen=waypoint.label, vars=needs)

    with masking(compiler.mask):
        return await offload(save, owner="flows")


async def _go_to(args: FlowStore, compiler: Compiler, ctx: Context) -> Stored:
    name, project = args.name or "", compiler.project
    waypoint = await offload(lambda: Waypoints(project).read(name), owner="flows")
    compiler.app_id = args.bundle_id or waypoint.app
    steps = [
        {"action": "launch", "restart": True},
        *waypoint.route,
        {"wait": f"screen:#{waypoint.digest}"},
    ]
    result = Stored(name=name, screen=waypoint.label, already=True, ran=0)
    async with (
        tracing(ctx.host, "flow_store", compiler.mask) as trace,
        ctx.operate(_udid(args, project, ctx)) as operator,
    ):
        if (screen := await readable(operator)) and waypoint.is_showing(screen):
            return result
        program = await compiled(compiler, lambda: compiler.of_steps(name, steps))
        with trace.track(name, operator.device) as track:
            player = Player(ctx.services, ctx.pace(stop_on_error=True))
            done = await player.play(operator, program, track)
        result.already, result.ran = False, len(done.steps)
        if not done.passed:
            result.status, result.ok = "failed", False
            result.failure = await failure_report(track, operator)
    result.trace = trace.path
    return result
