"""The bodies of `capture_session` and `network_assert`, loaded on first use."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from podium_actors.automation.capture import sessions
from podium_actors.automation.capture.asserting import judge_ended, judge_live
from podium_actors.automation.capture.checks import Checks
from podium_actors.automation.capture.compiling import Compiled, Wish, check_output
from podium_actors.automation.capture.scribe import wall_ms
from podium_actors.automation.capture.segments import (
    register,
    registry_of,
    segment_keys,
    segments_in,
)
from podium_actors.automation.confinement import confine_path
from podium_actors.automation.saved.folder import checked_name
from podium_actors.automation.saved.project import Project, load_project
from podium_actors.errors import Code, PodiumError, excerpt, invalid
from podium_actors.formats.abridge import abridged
from podium_actors.formats.capture import timeline
from podium_actors.formats.capture.journey import journey_of
from podium_actors.formats.capture.records import Recording
from podium_actors.formats.json_file import shaped
from podium_actors.formats.stubs.scrubbing import Scrubber
from podium_actors.formats.stubs.writing import MockingConfig
from podium_actors.formats.traffic.bodies import json_of
from podium_actors.formats.traffic.exchange import Exchange, iso
from podium_actors.formats.traffic.graphql import operation_name
from podium_actors.formats.traffic.urls import is_among
from podium_actors.runtime.files import user_path
from podium_actors.runtime.threads import offload
from podium_actors.tools.capture.forms import Asserted, Assertions, Capture, Captured
from podium_actors.tools.context import Context
from podium_actors.tools.flows.results import FlowFailedError
from podium_actors.tools.paging import Page
from podium_actors.tools.projects.forms import Stored

_YAML_SHOWN = 4000  # bytes
_BODY_SHOWN = 500
_SHOWN = 10


async def capture_session(args: Capture, ctx: Context) -> Captured:
    if args.action == "start":
        return await _start(args, ctx)
    if args.action == "stop":
        return await _stop(args, ctx)
    if args.action == "list":
        rows = await offload(lambda: sessions.listed(ctx.host.settings), owner="captures")
        udid = args.udid and ctx.services.directory.bare(args.udid)
        return Captured(sessions=[row for row in rows if udid in (None, row["udid"])])
    pages, subject = ctx.services.pages, f"{args.action} of {args.session_id}"
    key = "requests" if args.action == "requests" else "interactions"
    if args.cursor:
        return _paged(pages.follow(subject, args.cursor), key, {})
    found = await sessions.find(ctx.services, args.session_id or "", ctx.deadline)
    read = _requests if args.action == "requests" else _timeline
    rows, keys = await offload(lambda: read(found, args), owner="captures")
    keys |= {"state": found.status, "warnings": _few(found.recording.gaps)}
    return _paged(pages.first(subject, rows, beside=keys), key, keys)


def _paged(page: Page, key: str, keys: dict[str, Any]) -> Captured:
    paging = {key: list(page.items), "total": page.total, "next_cursor": page.next_cursor}
    return Captured.model_validate({**keys, **paging, "next": page.hints})


def _few(lines: Sequence[str]) -> list[str] | None:
    more = [f"and {len(lines) - _SHOWN} more"] * (len(lines) > _SHOWN)
    return [
        excerpt(line, 400 if i < 3 else 160) for i, line in enumerate(lines[:_SHOWN])
    ] + more or None


async def _start(args: Capture, ctx: Context) -> Captured:
    settings = ctx.host.settings
    udid, app = args.udid, args.bundle_id
    if not (udid and app):
        config = (await load_project(settings, args.project)).config
        udid, app = udid or config.udid or settings.default_udid, app or config.app_id
    if not (udid and app):
        raise invalid("start needs udid and bundleId.", "Pass them. A browser's bundleId is a URL.")
    async with ctx.operate(udid) as operator:
        session = await sessions.start(operator, ctx.services, app, args)
    watched = bool(args.polling_interval_ms)
    baseline = watched and await session.watcher.begin()
    return Captured(
        session_id=session.opening.id,
        udid=session.opening.udid,
        state=session.status,
        traffic=args.traffic,
        readiness={"driverReady": True, "baselineCaptured": baseline, "pollerStarted": watched},
        warnings=(session.feed and session.feed.notes) or None,
        next=["A replay begins by launching the app, so begin with app_launch."],
    )


async def _stop(args: Capture, ctx: Context) -> Captured:
    settings, session_id = ctx.host.settings, args.session_id or ""
    mocking = shaped(MockingConfig, args.mocking_config or {}, "mockingConfig")
    path = sessions.usual_output(settings, session_id)
    if args.output_path:  # refused before the session is stopped
        path = user_path(args.output_path)
        await offload(lambda: check_output(path))
    project = await load_project(settings, args.project)
    wish = Wish(path, mocking, args.conditions or (), args.keep_secrets)
    recording, done, problems = await sessions.finish(ctx.services, session_id, wish)
    result = compiled_result(recording, done, wish, problems)
    try:
        known = await offload(lambda: segments_in(registry_of(project)), owner="flows")
    except PodiumError as error:  # the flow is written, so this is no failure
        known, result.warnings = [], [*(result.warnings or ()), error.message]
    alike = [each for each in known if each["fingerprint"] == result.segment_fingerprint]
    result.matched_segments = [segment_keys(each) for each in alike[:3]]
    if len(done.script.yaml.encode(errors="replace")) <= _YAML_SHOWN:
        result.yaml = done.script.yaml
    return result


def compiled_result(
    recording: Recording, done: Compiled, wish: Wish, problems: list[str]
) -> Captured:
    silent = recording.opening.traffic != "none" and not recording.exchanges
    warnings = [
        *problems,
        *recording.gaps,
        *["The HAR was exported before the last action, whose requests have no stubs."]
        * recording.exported_early,
        *["No request was captured, so there are no stubs."] * silent,
        *(f"No stub for {skipped}." for skipped in done.stubs.skipped[:3]),
        *[f"{len(done.stubs.skipped)} requests in all have no stub."]
        * (len(done.stubs.skipped) > 3),
        *done.script.warnings,
    ]
    return Captured(
        session_id=recording.opening.id,
        state="done",
        yaml_path=str(wish.yaml_path),
        stubs_dir=str(done.folder / "wiremock"),
        fixtures_dir=str(done.folder / "wiremock" / "__files"),
        manifest_path=str(done.folder / "manifest.json"),
        timeline_path=str(done.folder / "timeline.json"),
        stubs=len(done.stubs.routes),
        needs_env=done.script.variables[:_SHOWN] or None,
        segment_fingerprint=done.journey.fingerprint,
        polling_diagnostics=timeline.poll_counts(recording, done.journey),
        flow_executions=timeline.flow_executions(done.journey)[:3] or None,
        warnings=_few(warnings),
    )


def _timeline(found: sessions.Found, _: Capture) -> tuple[list[Any], dict[str, Any]]:
    recording = found.recording
    journey = journey_of(recording)
    until = wall_ms() if found.status == "recording" else recording.ended_at
    coverage = timeline.coverage(recording, journey, until)
    return [
        abridged(timeline.interaction_keys(*each), 2000) for each in enumerate(journey.steps)
    ], {
        "polling_diagnostics": timeline.poll_counts(recording, journey),
        "coverage": coverage | {"gaps": coverage["gaps"][-_SHOWN:]},
        "recent_polls": list(map(timeline.poll_keys, recording.polls[-_SHOWN:])),
    }


def _requests(found: sessions.Found, args: Capture) -> tuple[list[Any], dict[str, Any]]:
    journey = journey_of(found.recording)
    scrubber = Scrubber(found.recording.exchanges, found.secrets)

    def row(request: Exchange, owner: int | None) -> dict[str, Any]:
        keys = timeline.request_keys(request)
        keys |= {n: excerpt(scrubber.url(keys[n]), 500) for n in ("url", "error") if n in keys}
        answer = json_of(request.response_body)
        more = {
            "afterAction": owner,
            "operationName": (name := operation_name(request)) and name[:200],
            "responseBody": answer and abridged(scrubber.json(answer), _BODY_SHOWN),
        }
        return keys | {key: value for key, value in more.items() if value is not None}

    return [
        row(request, owner)
        for request, owner in zip(journey.requests, journey.owners, strict=True)
        if (args.filter_path or "") in request.url
        and is_among(request.url, args.filter_domains or ())
    ], {}


async def network_assert(args: Assertions, ctx: Context) -> Asserted:
    checks = shaped(Checks, {"assertions": args.assertions}, "network_assert").assertions
    if session := ctx.services.captures.running.get(args.session_id):
        judged = await judge_live(checks, session, ctx.deadline)
    else:
        past = (await sessions.find(ctx.services, args.session_id, ctx.deadline)).recording
        judged = await offload(lambda: judge_ended(checks, past), owner="captures")
    if error := failure_among(judged.results):
        verdict = "unverifiable" if error.code is Code.UNVERIFIABLE else "failed"
        keys = {"ok": False, "passed": False, "verdict": verdict, "assertions": judged.results}
        raise FlowFailedError(error, keys)
    return Asserted(assertions=judged.results)


def failure_among(results: Sequence[dict[str, Any]]) -> PodiumError | None:
    """A failure comes before what could not be told."""
    for verdict, code, remedy in (
        ("failed", Code.ASSERTION_FAILED, "Read its evidence, or capture_session's requests."),
        ("unverifiable", Code.UNVERIFIABLE, "Remove that cause, and record the journey again."),
    ):
        for i, result in enumerate(results):
            if result["verdict"] == verdict:
                return PodiumError(
                    code, f"Assertion {i} ({result['type']}): {result['message']}", remedy
                )
    return None


async def save_segment(name: str, session_id: str, project: Project, ctx: Context) -> Stored:
    name, path = checked_name(name), registry_of(project)
    if (lab := ctx.services.lab) and lab.owns(session_id):
        raise PodiumError(
            Code.UNSUPPORTED,
            "A segment is made from a session's journal, and that one is on a lab's host.",
            "Record the journey on one of this machine's devices. Lab sessions will match it.",
        )
    project.require_chosen()
    await confine_path(path, ctx.host.settings, written=True)
    recording = (await sessions.find(ctx.services, session_id, ctx.deadline)).recording
    if not (recording.lifecycle and (done := recording.lifecycle[-1]).status == "done"):
        raise invalid("That session has not been compiled.", "Call capture_session, action stop.")

    def save() -> bool:
        entry = {
            "name": name,
            "fingerprint": done.fingerprint,
            "yamlPath": done.yaml_path,
            "stubsDir": done.stubs_dir,
            "createdAt": iso(wall_ms()),
            "createdBy": session_id,
            "sequencePreview": excerpt(journey_of(recording).preview),
        }
        return register(path, entry)

    replaced = await offload(save, owner="flows")
    elsewhere = (
        "The flow lies outside the project, so its entry has a path of this machine. Before you "
        "commit it, stop the session again with an outputPath in the project, and repeat this."
    )
    return Stored(
        name=name,
        path=str(path),
        fingerprint=done.fingerprint,
        replaced=replaced or None,
        next=None if Path(done.yaml_path).is_relative_to(project.root) else [elsewhere],
    )
