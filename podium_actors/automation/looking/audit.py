"""Auditing the screen that a device shows: layout, accessibility, and the picture of both."""

import asyncio
from collections.abc import Collection, Sequence

import msgspec

from podium_actors.automation.looking import screenshots
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.formats.media.contrast import contrasts
from podium_actors.formats.media.images import Picture
from podium_actors.formats.media.markup import marked
from podium_actors.formats.media.pixel_diff import Box
from podium_actors.runtime.files import Artifacts
from podium_actors.runtime.threads import offload
from podium_actors.ui.audit.accessibility import (
    AuditType,
    audit_tree,
    contrast_needed,
    in_plain_view,
    lettering,
    placed,
    readable_texts,
)
from podium_actors.ui.audit.findings import Verdict, fault, folded
from podium_actors.ui.audit.survey import Ruler, Survey
from podium_actors.ui.geometry import Rect


class Shot(msgspec.Struct, frozen=True):
    picture: Picture
    zoom: float  # pixels to one tap unit

    def box(self, rect: Rect) -> Box:
        left, top, right, bottom = (round(edge * self.zoom) for edge in rect)
        return left, top, right, bottom

    def rect(self, box: Box) -> Rect:
        """Rounded outward, so that one pixel does not vanish."""
        left, top, right, bottom = box
        near = (int(left // self.zoom), int(top // self.zoom))
        return Rect(*near, -int(-right // self.zoom), -int(-bottom // self.zoom))


async def take_shot(observer: Observer) -> Shot:
    picture = await screenshots.photograph(observer)
    width, _ = await screenshots.tap_space(observer, picture)
    return Shot(picture, picture.width / width)


async def ruler_of(observer: Observer) -> Ruler:
    metrics = (await observer.metrics()).value
    return Ruler(
        bounds=metrics.bounds,
        scale=metrics.units_per_dp,
        unit=observer.driver.layout_unit,
        smallest_target=observer.driver.smallest_target,
        status_bar=metrics.status_bar,
    )


async def survey_of(observer: Observer) -> Survey:
    screen, ruler = await asyncio.gather(observer.screen(), ruler_of(observer))
    return await offload(lambda: Survey(screen, ruler), owner=observer.device.id)


async def accessibility(
    observer: Observer, survey: Survey, types: Collection[AuditType]
) -> tuple[Verdict, str]:
    """And who judged: the platform's own audit where it is at hand, else the tree."""
    owner, auditors = observer.device.id, observer.driver.auditing
    refusal = None
    # An audit is no reason to build and start a backend that is not reading the screen anyway.
    if any(auditor.name == survey.screen.backend for auditor in auditors.in_order):
        try:
            issues = (await observer.read(auditors, lambda b: b.audit(types))).value
        except PodiumError as error:
            if error.code not in (Code.UNSUPPORTED, Code.COMMAND_FAILED):
                raise
            refusal = error.message
        else:
            return Verdict(await offload(lambda: placed(issues, survey), owner=owner), {}), "system"
    verdict = await offload(lambda: audit_tree(survey, types), owner=owner)
    if refusal:
        verdict.skipped["system audit"] = refusal
    if "contrast" not in types:
        return verdict, "tree"
    faint = await _contrast(observer, survey)
    return Verdict(faint.findings + verdict.findings, faint.skipped | verdict.skipped), "tree"


async def draw(
    observer: Observer, shot: Shot, marks: Sequence[Sequence[Rect]], artifacts: Artifacts
) -> str:
    owner = observer.device.id
    boxes = [[shot.box(rect) for rect in mark if not rect.empty] for mark in marks]
    picture = await offload(lambda: marked(shot.picture, boxes), owner=owner)
    return (await screenshots.save(picture, None, artifacts, owner)).path


async def _contrast(observer: Observer, survey: Survey) -> Verdict:
    try:
        shot = await take_shot(observer)
    except PodiumError as error:
        if error.code is not Code.COMMAND_FAILED:
            raise
        return Verdict([], {"contrast": error.message})
    # The picture shows what the tree said only if the tree still says it.
    after = await observer.screen()

    def judge() -> Verdict:
        stayed = {(e.label, e.rect) for e in after.elements}
        texts = readable_texts(survey)
        still = [
            place.element
            for place in texts
            if in_plain_view(place, survey) and (place.element.label, place.element.rect) in stayed
        ]
        measured = contrasts(shot.picture.data, [shot.box(lettering(e)) for e in still])
        judged = [(e, found) for e, found in zip(still, measured, strict=True) if found]
        findings = []
        for text, found in judged:
            needed = contrast_needed(text, found.ink_height / shot.zoom, survey.ruler)
            if (ratio := round(found.ratio, 2)) < needed:
                detail = f"{ratio:g}:1, needs {needed:g} ({found.ink} on {found.paper})"
                findings.append(fault("contrast", text, detail))
        why = f"{len(texts) - len(judged)} of {len(texts)} texts are not on a plain, clear ground"
        skipped = {"contrast": why} if len(judged) < len(texts) else {}
        return Verdict(folded(findings, survey), skipped)

    return await offload(judge, owner=observer.device.id)
