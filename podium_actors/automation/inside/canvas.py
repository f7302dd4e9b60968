"""Finding an object on a canvas by what it means, and tapping it once."""

from dataclasses import dataclass
from typing import Any

from podium_actors.automation.acting.aiming import on_screen
from podium_actors.automation.acting.gestures import tap_at
from podium_actors.automation.acting.waiting import POLL_S, NotYetError
from podium_actors.automation.inside.pages import OpenPage
from podium_actors.devices.device import Operator
from podium_actors.devices.pages import view_of, web_views
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline, now
from podium_actors.runtime.threads import offload
from podium_actors.ui.canvas.ranking import Aim, Candidate, Verdict, decide, rank, worth_aiming
from podium_actors.ui.canvas.scene import Scene, SceneObject
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.reach import covers_of
from podium_actors.ui.screen import Screen
from podium_actors.ui.text import one_line, quoted
from podium_actors.web.canvas import reader
from podium_actors.web.placement import Placement

LANDING_WAIT_S = 3.0
_PUBLISH = "Have the app set window.__PODIUM_CANVAS__ to its app, stage, game or scene."
_LOOK = "Do not repeat the tap blindly: look with canvas_inspect or screenshot."


@dataclass(frozen=True)
class Canvas:
    """One read of a page's scene, and the way from it to tap space."""

    opened: OpenPage
    scene: Scene
    placement: Placement

    @classmethod
    async def read(cls, opened: OpenPage, at: Point | None = None) -> "Canvas":
        placement = await opened.placement()
        scene = await reader.read_scene(opened.page, placement.css(at) if at else None)
        return cls(opened, scene, placement)

    @property
    def framework(self) -> str:
        return next(iter(self.scene.frameworks), "unknown")

    async def hint(self) -> str | None:
        """Why the scene is empty or incomplete, and what would help."""
        if self.scene.cut:
            return f"Only the first {reader.MAX_OBJECTS} objects were read."
        if self.scene.frameworks:
            return None if self.scene.objects else "The scene is empty. It may still be loading."
        if not self.scene.canvases:
            return "The page has no canvas. Use inspect_screen, or choose another webviewId."
        hint = f"The page has a canvas, but no library's scene is in reach. {_PUBLISH}"
        if await reader.listen_from_next_load(self.opened.page):
            hint += " A bundled Pixi 8 or Three needs only a reload (webview_navigate) from now on."
        return hint

    async def resolve(self, intent: str, screen: Screen | None = None) -> Verdict:
        owner = self.opened.observer.device.id
        ranked = await offload(lambda: rank(self.scene, intent), owner=owner)
        handles = worth_aiming(ranked)
        aims = await reader.aim_at(self.opened.page, handles, self.shown(screen)) if ranked else {}
        return decide(self.scene, ranked, aims)

    def shown(self, screen: Screen | None) -> reader.Shown:
        def in_css(rect: Rect) -> reader.Box:
            corners = Point(rect.left, rect.top), Point(rect.right, rect.bottom)
            return (*self.placement.css(corners[0]), *self.placement.css(corners[1]))

        frame = self.placement.frame
        if screen is None:
            return reader.Shown(in_css(frame))
        pages = sum(page.visible for page in self.opened.listed)
        view = view_of(self.opened.hosted, web_views(screen), pages)
        covers = [reader.Cover(name, in_css(rect)) for name, rect in covers_of(screen, view)]
        return reader.Shown(in_css(frame), covers)

    def name_of(self, each: SceneObject) -> str:
        words = self.scene.label_of(each) or self.scene.path_of(each)[-80:]
        return f"the {one_line(each.type, 40)} {quoted(words)}"

    def obstacle(self, aim: Aim) -> str:
        receiver = self.scene.by_handle.get(aim.receiver)
        cover = self.name_of(receiver) if receiver else "another object" if aim.receiver else ""
        return f"{aim.obstacle} {cover}".strip()

    def candidate_json(self, candidate: Candidate) -> dict[str, Any]:
        each = candidate.object
        described = object_json(self.scene, self.placement, each)
        if label := self.scene.label_of(each):
            described["text"] = one_line(label, 80)
        result = {"object": described, "score": candidate.score, "reasons": candidate.reasons}
        return result | (
            {"obstacle": self.obstacle(candidate.aim)} if candidate.aim.obstacle else {}
        )


def object_json(scene: Scene, placement: Placement, each: SceneObject) -> dict[str, Any]:
    """Without the keys that say nothing, since a scene has many objects."""
    left, top, right, bottom = each.box
    rect = placement.rect(left, top, right - left, bottom - top)
    x, y = (
        rect.clip(placement.frame).center if each.visible and _on(rect, placement) else rect.center
    )
    path = scene.path_of(each)
    optional = {
        "type": each.type,
        "text": one_line(each.text, 80),
        "role": each.role,
        "path": path[-200:] if "/" in path else "",
        "disabled": each.disabled,
        "framework": each.framework if len(scene.frameworks) > 1 else "",
    }
    return {
        "name": each.name,
        "id": scene.id_of(each),
        **{key: value for key, value in optional.items() if value},
        "x": x,
        "y": y,
        "bbox": rect.frame,
        "visible": each.visible,
        "interactable": each.interactable,
        "source": "a11y" if each.framework == "flutter" else "scene-graph",
    }


def _on(rect: Rect, placement: Placement) -> bool:
    return not rect.clip(placement.frame).empty


@dataclass(frozen=True)
class Tap:
    canvas: Canvas
    chosen: Candidate
    point: Point
    backend: str
    verified: bool


async def tap(
    operator: Operator, opened: OpenPage, intent: str | None, object_id: str | None, wait_s: float
) -> Tap:
    """Waits for the object to be there, still and uncovered. Doubt is refused at once."""
    until = Deadline.after(wait_s)
    while True:
        began = now()
        try:
            canvas, chosen, point = await _aim(operator, opened, intent, object_id)
            break
        except PodiumError as error:
            if not isinstance(error, NotYetError) and error.code is not Code.LINK_LOST:
                raise
            # A look that cannot finish in time would turn a clear answer into a time-out.
            if until.passed or operator.deadline.remaining < 1.5 * (now() - began) + POLL_S:
                raise PodiumError.like(error) from None
        await until.nap(POLL_S)
    backend = await tap_at(operator, await on_screen(operator, *point))
    return Tap(canvas, chosen, point, backend, await _arrived(canvas, chosen, point))


async def _aim(
    operator: Operator, opened: OpenPage, intent: str | None, object_id: str | None
) -> tuple[Canvas, Candidate, Point]:
    if not opened.hosted.visible:
        raise PodiumError(
            Code.NOT_ACTIONABLE,
            f"The page {opened.hosted.id} is not on the screen, so nothing was tapped.",
            "Bring its WebView into view, or choose another with webviewId.",
        )
    screen = await _native_screen(operator)
    canvas = await Canvas.read(opened)
    if object_id:
        found = canvas.scene.matching("id", object_id)
        verdict = Verdict([Candidate(each, 1.0, ["id equals"]) for each in found])
    else:
        verdict = await canvas.resolve(intent or "", screen)
    chosen = await _beyond_doubt(canvas, verdict, quoted(object_id or intent or ""))
    aim = await reader.prepare_tap(opened.page, chosen.object.handle, canvas.shown(screen))
    if aim.point is None:
        raise NotYetError(
            Code.NOT_ACTIONABLE,
            f"Nothing was tapped: {canvas.name_of(chosen.object)} {canvas.obstacle(aim)}.",
            "Deal with that first, or choose an object of canvas_inspect by its id.",
        )
    return canvas, chosen, canvas.placement.point(*aim.point)


async def _native_screen(operator: Operator) -> Screen | None:
    """A game that never rests may defeat the platform's reader. The page still tells of a miss."""
    try:
        return await operator.native_screen()
    except PodiumError as error:
        if error.code is Code.UNREADABLE:
            return None
        raise


async def _beyond_doubt(canvas: Canvas, verdict: Verdict, wanted: str) -> Candidate:
    if verdict.best and verdict.fits and not verdict.contested:
        return verdict.best
    candidates = [canvas.candidate_json(each) for each in verdict.candidates[:5]]
    choose = "Call again with the id of one of the candidates."
    if verdict.fits:
        may = "may " if verdict.partial else ""
        message = f"Several objects {may}fit {wanted}, so nothing was tapped."
        raise PodiumError(Code.AMBIGUOUS, message, choose, candidates=candidates)
    raise NotYetError(
        Code.NOT_FOUND,
        f"No visible object fits {wanted}{' well enough' if candidates else ''}.",
        choose if candidates else await canvas.hint() or "See what there is with canvas_inspect.",
        candidates=candidates,
    )


async def _arrived(canvas: Canvas, chosen: Candidate, point: Point) -> bool:
    """False if the page can no longer tell, as when the tap led to another."""
    page = canvas.opened.page.until(Deadline.after(2 * LANDING_WAIT_S))
    try:
        landing = await reader.await_landing(page, LANDING_WAIT_S)
    except PodiumError:
        return False
    if landing.hit is False:
        receiver = canvas.scene.by_handle.get(landing.receiver)
        other = landing.cover or (canvas.name_of(receiver) if receiver else "no known object")
        raise PodiumError(
            Code.UNVERIFIABLE,
            f"A tap was sent to {point}, but it went to {other} instead of "
            f"{canvas.name_of(chosen.object)}.",
            _LOOK,
        )
    return bool(landing.hit)
