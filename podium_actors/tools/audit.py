"""Judging the screen: its layout, its accessibility, distances, and change from a baseline."""

from collections import Counter, defaultdict
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from podium_actors.automation.looking import audit, baselines
from podium_actors.automation.steps import InputFile, Target
from podium_actors.runtime.threads import offload
from podium_actors.tools.context import Context
from podium_actors.tools.declaration import Effect, OnDevice, Result, Toolset
from podium_actors.tools.paging import Page
from podium_actors.ui.audit.accessibility import AUDIT_TYPES, AuditType
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.audit.measure import measurable, measure_one, measure_two
from podium_actors.ui.reach import describe_dialog
from podium_actors.ui.screen import LayerKind
from podium_actors.ui.select.selector import Selector

DEFAULT_FINDINGS = 100
DEFAULT_REGIONS = 10
MAX_FINDINGS = 500
tools = Toolset("audit")


class Audit(OnDevice):
    targets: list[Target] | None = None
    audit_types: list[Literal["all", AuditType]] | None = None
    baseline: InputFile | None = Field(None, min_length=1)
    threshold: float | None = None
    limit: int | None = None
    draw: bool = False
    cursor: str | None = None

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        # The bounds are held here, because in the schema every client would pay for them.
        if sum(job is not None for job in (self.targets, self.audit_types, self.baseline)) > 1:
            raise ValueError("give at most one of targets, auditTypes and baseline")
        if self.targets is not None and len(self.targets) not in (1, 2):
            raise ValueError("targets takes one or two selectors")
        if self.audit_types == []:
            raise ValueError('auditTypes needs at least one type, or "all"')
        if self.threshold is not None and not (self.baseline and 0 <= self.threshold < 100):
            raise ValueError("threshold needs a baseline, and is a percentage below 100")
        if self.limit is not None and not 1 <= self.limit <= MAX_FINDINGS:
            raise ValueError(f"limit must be from 1 to {MAX_FINDINGS}")
        return self


class Audited(Result):
    # Lint and accessibility
    judged_by: str | None = None
    dialog: str | None = None
    total: int | None = None
    counts: dict[str, int] | None = None
    findings: list[dict[str, Any]] | None = None
    skipped: list[str] | None = None
    # Measuring
    measures: dict[str, Any] | None = None
    units_per_dp: float | None = None
    # A baseline
    matches: bool | None = None
    changed_percent: float | None = None
    regions: list[dict[str, int]] | None = None
    status_bar: Literal["ignored", "compared"] | None = None

    path: str | None = None
    next_cursor: str | None = None
    next: list[str] | None = None


@tools.tool(Effect.READS)
async def screen_audit(args: Audit, ctx: Context) -> Audited:
    """Lints the screen: overlap, overflow, small targets, cut text, missing ids.

    Or measures 1-2 targets (selectors), audits accessibility (auditTypes), or diffs with a
    baseline PNG (threshold: % of pixels). draw saves a marked picture.
    """
    if args.cursor:
        return _page(ctx.services.pages.follow(_subject(args), args.cursor))
    if args.baseline:
        return await _compare(args, args.baseline, ctx)
    if args.targets:
        return await _measure(args, [Selector.of(target) for target in args.targets], ctx)
    return await _find_faults(args, ctx)


async def _find_faults(args: Audit, ctx: Context) -> Audited:
    observer = await ctx.observe(args.udid)
    survey = await audit.survey_of(observer)
    screen, owner, judged_by, path = survey.screen, observer.device.id, None, None
    if args.audit_types:
        types = [name for name in AUDIT_TYPES if {name, "all"} & set(args.audit_types)]
        verdict, judged_by = await audit.accessibility(observer, survey, types)
    else:
        verdict = await offload(lambda: lint(survey), owner=owner)
    findings = verdict.findings[: args.limit or DEFAULT_FINDINGS]
    listed = await offload(lambda: finding_list(screen, findings), owner=owner)
    if args.draw:
        marks = [(*f.rects, f.other.rect) if f.other else f.rects for f in findings]
        path = await audit.draw(
            observer, await audit.take_shot(observer), marks, ctx.host.artifacts
        )
        listed = [{"mark": number, **keys} for number, keys in enumerate(listed, start=1)]
    dialog = screen.top(LayerKind.SYSTEM_DIALOG, LayerKind.DIALOG)
    page = ctx.services.pages.first(_subject(args), listed, total=len(verdict.findings))
    result = _page(page)
    if len(page.items) < len(verdict.findings):
        result.counts = Counter(finding.code for finding in verdict.findings)
    result.judged_by, result.path, result.skipped = judged_by, path, _by_reason(verdict.skipped)
    result.dialog = describe_dialog(screen, dialog) if dialog else None
    return result


async def _measure(args: Audit, selectors: list[Selector], ctx: Context) -> Audited:
    observer = await ctx.observe(args.udid)
    screen, ruler = await observer.screen(), await audit.ruler_of(observer)
    first, *second = elements = await offload(
        lambda: [measurable(screen, selector) for selector in selectors], owner=observer.device.id
    )
    result = Audited(
        measures=measure_two(ruler, first.rect, second[0].rect)
        if second
        else measure_one(screen, ruler, first),
        units_per_dp=None if ruler.scale == 1 else ruler.scale,
    )
    if args.draw:
        shot, marks = await audit.take_shot(observer), [[element.rect] for element in elements]
        result.path = await audit.draw(observer, shot, marks, ctx.host.artifacts)
    return result


async def _compare(args: Audit, given: str, ctx: Context) -> Audited:
    baseline = await baselines.load_baseline(given)
    observer = await ctx.observe(args.udid)
    found = await baselines.compare(observer, baseline)
    regions = found.regions[: args.limit or DEFAULT_REGIONS]
    result = Audited(
        matches=found.changed_percent <= (args.threshold or 0),
        changed_percent=float(f"{found.changed_percent:.3g}"),  # one pixel must not read as 0
        regions=[rect.frame for rect in regions] or None,
        total=len(found.regions) if len(found.regions) > len(regions) else None,
        status_bar="ignored" if found.ignored_bar else "compared",
    )
    if args.draw:
        marks = [[rect] for rect in regions]
        result.path = await audit.draw(observer, found.shot, marks, ctx.host.artifacts)
    return result


def _subject(args: Audit) -> str:
    return f"audit of {args.udid}"


def _page(page: Page) -> Audited:
    over_limit = [f"Raise limit ({MAX_FINDINGS} at most) for the rest."]
    return Audited(
        total=page.about["total"],
        findings=list(page.items),
        next_cursor=page.next_cursor,
        next=page.hints or (over_limit if page.total < page.about["total"] else None),
    )


def _by_reason(skipped: dict[str, str]) -> list[str] | None:
    names = defaultdict(list)
    for name, reason in skipped.items():
        names[reason].append(name)
    return [f"{', '.join(listed)}: {reason}" for reason, listed in names.items()] or None
