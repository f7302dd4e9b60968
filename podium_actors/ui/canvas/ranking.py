"""Which object of a scene an intent means, and whether that is beyond doubt."""

import re
from collections.abc import Mapping, Sequence

import msgspec

from podium_actors.ui.canvas.scene import Input, Scene, SceneObject
from podium_actors.ui.geometry import Rect, around
from podium_actors.ui.select import scoring
from podium_actors.ui.select.scoring import CONFIDENT, LEAD, signal, words_of
from podium_actors.ui.text import fold, quoted

DISABLED = "is disabled"
# A sprite or a mesh has nothing but its name, so that counts for as much as a text.
_NAME = (*scoring.TEXT[:2], scoring.NAME[2])
_KIND_OF_THING = re.compile(r"^(?:btn|button|icon) | (?:btn|button|icon)$")
_CONTROL_ROLES = {"button", "close", "link", "tab", "menuitem", "checkbox", "switch", "input"}
_FITS = ("equals the intent", "is a synonym", "contains the intent or a synonym")
_MAX_COMPARED = 64


class Aim(msgspec.Struct, frozen=True):
    """The point at which an object takes a touch, or why there is none."""

    point: tuple[float, float] | None = None
    obstacle: str = ""  # completes "The object ...", with the receiver if there is one
    receiver: int = 0


class Candidate(msgspec.Struct, frozen=True):
    object: SceneObject
    score: float
    reasons: list[str]
    aim: Aim = Aim()

    @property
    def out_of_play(self) -> bool:
        """A disabled match still counts: its neighbour must not be tapped in its place."""
        return self.aim.obstacle not in ("", DISABLED)


class Verdict(msgspec.Struct, frozen=True):
    candidates: list[Candidate]  # best first
    partial: bool = False  # a rival may be among the objects that were not read

    @property
    def best(self) -> Candidate | None:
        return next(iter(self.candidates), None)

    @property
    def fits(self) -> bool:
        return self.best is not None and self.best.score >= CONFIDENT

    @property
    def contested(self) -> bool:
        scores = [each.score for each in self.candidates if not each.out_of_play][:2]
        return self.partial or (len(scores) == 2 and round(scores[0] - scores[1], 3) < LEAD)

    @property
    def confident(self) -> bool:
        return self.fits and not self.contested and not self.candidates[0].aim.obstacle


def rank(scene: Scene, intent: str) -> list[Candidate]:
    """The visible objects that match at all, best first."""
    word = fold(intent)
    synonyms = scoring.synonyms_of(word)
    visible = [each for each in scene.objects if each.visible]
    bounds = around(map(_rect, visible)) if word in scoring.CLOSERS else None
    found = []
    for each in visible:
        if not (signals := _signals(scene, each, word, synonyms)):
            continue
        if each.interactable or each.role in _CONTROL_ROLES:
            signals["interactable"] = scoring.TAKES_INPUT
        if bounds and (bonus := scoring.corner_bonus(_rect(each), bounds)):
            signals["nearness to the top right"] = bonus
        found.append(Candidate(each, scoring.combined(signals.values()), list(signals)))
    return sorted(found, key=lambda candidate: (-candidate.score, -candidate.object.input))


def worth_aiming(ranked: Sequence[Candidate]) -> list[int]:
    return [candidate.object.handle for candidate in ranked[:_MAX_COMPARED]]


def decide(scene: Scene, ranked: Sequence[Candidate], aims: Mapping[int, Aim]) -> Verdict:
    """A button and its label are one candidate, and what no finger can reach is no rival."""
    aimed = [
        msgspec.structs.replace(each, aim=aims.get(each.object.handle, Aim()))
        for each in ranked[: _MAX_COMPARED + 1]  # the last, with no aim, stands for all the rest
    ]
    aimed.sort(key=lambda each: (each.score < CONFIDENT, each.out_of_play))
    kept: list[Candidate] = []
    for candidate in aimed:
        if not any(_one_control(scene, candidate, other) for other in kept):
            kept.append(candidate)
    return Verdict(kept, partial=scene.cut)


def _signals(scene: Scene, each: SceneObject, word: str, synonyms: set[str]) -> dict[str, float]:
    signals = {}
    for field, shown, weights in (
        ("text", scene.label_of(each), scoring.TEXT),
        ("name", each.name or each.own_id, _NAME),
        ("role", each.role, scoring.ROLE),
        ("type", each.type, scoring.TYPE),
    ):
        if not shown:
            continue
        forms = {fold(shown)}
        if field == "name":
            forms |= {words_of(shown), _KIND_OF_THING.sub("", words_of(shown))}
        if weight := max(signal(form, word, synonyms, weights) for form in forms):
            fit = _FITS[0 if word in forms else 1 if forms & synonyms else 2]
            signals[f"{field} {quoted(shown, 40)} {fit}"] = weight
    return signals


def _one_control(scene: Scene, one: Candidate, other: Candidate) -> bool:
    a, b = one.object, other.object
    if a.input is Input.CONTROL and b.input is Input.CONTROL:
        return False
    if a in scene.ancestors(b) or b in scene.ancestors(a):
        return True
    if not (one.aim.point and other.aim.point and one.aim.receiver == other.aim.receiver):
        return False
    return a.holds(*b.center) or b.holds(*a.center)


def _rect(each: SceneObject) -> Rect:
    return Rect(*map(round, each.box))
