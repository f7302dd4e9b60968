"""The screen on which a flow ended: what it says, and what an audit finds on it."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from podium_actors.automation.looking import audit
from podium_actors.automation.runs.evidence import keep_screenshot
from podium_actors.automation.runs.trace import Track
from podium_actors.devices.device import Observer
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.threads import offload
from podium_actors.ui.audit.finding_form import finding_list
from podium_actors.ui.audit.lint import lint
from podium_actors.ui.reach import Obstacle, visible_parts
from podium_actors.ui.screen import Role, Screen
from podium_actors.ui.stillness import TRANSITION_S
from podium_actors.ui.text import tidy

_FINDINGS_KEPT = 100


@dataclass
class LastScreen:
    texts: tuple[str, ...] | None = None  # None if it could not be read
    counts: dict[str, int] | None = None  # of the audit's findings, by code
    findings: list[dict[str, Any]] | None = None
    picture: str | None = None


async def look_back(observer: Observer, track: Track, *, moving: bool, judge: bool) -> LastScreen:
    """Raises if the device no longer answers."""
    if moving and not observer.device.stillness.settled:
        await observer.deadline.nap(TRANSITION_S)
    try:
        survey = await audit.survey_of(observer) if judge else None
        screen = survey.screen if survey else await observer.screen()
    except PodiumError as error:
        if error.code is not Code.UNREADABLE:
            raise
        return LastScreen()
    last = LastScreen(_texts(screen))
    track.note("screen", {"screen": track.trace.number_of(screen)})
    if survey:
        owner = observer.device.id
        found = (await offload(lambda: lint(survey), owner=owner)).findings
        last.counts = dict(Counter(finding.code for finding in found))
        last.findings = await offload(
            lambda: finding_list(screen, found[:_FINDINGS_KEPT]), owner=owner
        )
        track.note("audit", {"counts": last.counts, "findings": last.findings})
        last.picture = await keep_screenshot(track, observer, None)
    return last


def _texts(screen: Screen) -> tuple[str, ...]:
    """What a person reads there, in a form that is the same on every platform."""
    shown = (
        e.value if e.role is Role.INPUT and e.value and not e.secure else e.name
        for e in screen.elements
        if e.texts and not screen.is_chrome(e) and e.parent >= 0
        if not isinstance(visible_parts(screen, e), Obstacle)
    )
    return tuple(dict.fromkeys(filter(None, map(tidy, shown))))
