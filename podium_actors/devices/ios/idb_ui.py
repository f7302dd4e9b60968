"""The tuned path for a simulator: the screen and input through its resident idb companion."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, TypeVar

from podium_actors.bridges.idb import Idb, IdbLink, Use
from podium_actors.devices.capabilities import Key, Metrics, Orientation
from podium_actors.devices.ios import habits, turning
from podium_actors.devices.ios.attitude import Compass
from podium_actors.devices.ios.linked import Facet, LinkedBackend, reading_the_tree, slow_read
from podium_actors.devices.ios.pictures import likely_metrics
from podium_actors.devices.ios.replacing import Keys, with_proven_focus
from podium_actors.devices.ios.simulator import Simctl
from podium_actors.devices.parsing import ScreenParser
from podium_actors.devices.sources import DeviceGoneError
from podium_actors.devices.unsent import nothing_sent_yet
from podium_actors.errors import Code, PodiumError, UndeliveredError, partly_delivered
from podium_actors.formats.apple import hid
from podium_actors.formats.media.images import Picture, png_within
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.host import Host
from podium_actors.runtime.supervision import Handle
from podium_actors.runtime.threads import offload
from podium_actors.ui.geometry import Point, Rect
from podium_actors.ui.screen import Element, Screen
from podium_actors.ui.trees.ios import TreeReader, idb_frame

if TYPE_CHECKING:
    from podium_actors.bridges.idb_grpc import Companion

R = TypeVar("R")

_RPC_LIMIT_S = 20.0
_TREE_LIMIT_S = 120.0
_BLIND_S = 2.0
_DOUBLE_TAP_GAP_S = 0.1
_NAMES = {**{o: o.value for o in Orientation}, Orientation.UPSIDE_DOWN: "PORTRAIT_UPSIDE_DOWN"}
_ORIENTATIONS: dict[str | None, Orientation] = {name: o for o, name in _NAMES.items()}
_KEYS: dict[Key, list[hid.Event]] = {
    "enter": hid.chord(hid.ENTER),
    "backspace": hid.chord(hid.BACKSPACE),
    "tab": hid.chord(hid.TAB),
    "home": hid.button("HOME"),
    "lock": hid.button("LOCK"),
    "power": hid.button("LOCK"),
    "volume up": hid.button("VOLUME_UP"),
    "volume down": hid.button("VOLUME_DOWN"),
}


class IdbUi(LinkedBackend):
    name = "idb"

    def __init__(self, host: Host, idb: Idb, simctl: Simctl, parent: Handle) -> None:
        self._udid = udid = simctl.udid
        super().__init__(
            parent, lambda: IdbLink(host, idb, udid, simulator=True), host.settings, simctl.presence
        )
        self._idb = idb
        self._simctl = simctl
        self._parser = ScreenParser(udid, TreeReader(self.name).idb)
        self._compass = Compass(self)
        self.tree_is_slow = False
        self._patience: Deadline | None = None
        self._panel: tuple[int, int, float] | None = None
        self._borrowed_pasteboard: str | None = None

    def holdup(self) -> PodiumError | None:
        return slow_read(self._udid) if self.tree_is_slow else None

    async def read_screen(self) -> Screen:
        try:
            with reading_the_tree():
                return await self._parse(await self._tree())
        except PodiumError as error:
            if error.code is not Code.UNREADABLE:
                raise
            # A moment's blindness is no reason to start a slower backend, but on some runtimes
            # idb never sees inside an app.
            self._patience = self._patience or Deadline.after(_BLIND_S)
            raise (UndeliveredError.like(error) if self._patience.passed else error) from None

    async def metrics(self) -> Metrics:
        bounds, orientation = await self._compass.attitude()
        short, long, scale = await self.upright_panel()
        width, height = (long, short) if bounds.width > bounds.height else (short, long)
        return Metrics(width=width, height=height, pixels_per_unit=scale, orientation=orientation)

    async def screenshot(self) -> Picture:
        _, orientation = await self.known_attitude()
        picture = png_within(await self._use(lambda companion: companion.screenshot()))
        return await offload(lambda: turning.upright(picture, orientation), owner=self._udid)

    async def rotate(self, orientation: Orientation) -> None:
        with nothing_sent_yet():
            before, _ = await self._compass.attitude()
        self._compass.note_turn()
        if await self._use(lambda companion: companion.rotate(_NAMES[orientation])):
            await habits.confirm_turn(self, orientation)
            return
        # Nothing says that it was heard, so a shape that was right already proves nothing.
        same_shape = orientation in turning.possible_for(before)
        if await habits.has_turned(self, orientation, exactly=same_shape):
            return
        if await self.told_orientation() is orientation:
            raise habits.kept_by_the_app(orientation)
        raise UndeliveredError(
            Code.UNSUPPORTED,
            f"The screen did not turn to {orientation}: an old idb companion ignores that order, "
            "and an app may keep its own orientation.",
            "Update it (`brew upgrade idb-companion`), or use WebDriverAgent (driver_setup).",
        )

    async def tap(self, point: Point) -> None:
        await self.long_press(point, 0)

    async def double_tap(self, point: Point) -> None:
        tap = hid.touch(turning.on_panel(point, *await self.known_attitude()))
        await self._send([*tap, hid.Pause(_DOUBLE_TAP_GAP_S), *tap])

    async def long_press(self, point: Point, ms: int) -> None:
        attitude = await self.known_attitude()
        await self._send(hid.touch(turning.on_panel(point, *attitude), ms / 1000))

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        attitude = await self.known_attitude()
        ends = (turning.on_panel(start, *attitude), turning.on_panel(end, *attitude))
        await self._send([hid.Slide(*ends, ms / 1000)])

    async def press(self, key: Key) -> None:
        if key == "back":
            await habits.go_back(self)
            return
        with nothing_sent_yet():
            if key.startswith("volume") and not await self.told_orientation():
                raise habits.no_such_key("This old idb companion", key)
        await self._send(_KEYS[key])

    async def hide_keyboard(self) -> None:
        await habits.hide_keyboard(self)

    async def type_text(self, text: str, replacing: Element | None) -> None:
        if hid.typable(text):
            events = hid.typing(text)
        else:
            await self._load_pasteboard(text)
            events = hid.shortcut("v")
        probed = False
        if replacing and (replacing.value or replacing.focused):
            await with_proven_focus(Keys(self, self._type, self._erase), replacing)
            probed = not replacing.focused
            events = [*hid.shortcut("a"), *hid.chord(hid.BACKSPACE), *events]
        if events:
            with partly_delivered() if probed else nullcontext():
                await self._send(events)

    async def finish_typing(self) -> None:
        before, self._borrowed_pasteboard = self._borrowed_pasteboard, None
        if before is not None:
            await self._simctl.set_pasteboard(before)

    async def _require(self) -> None:
        await self._idb.require()

    async def _type(self, text: str) -> None:
        if hid.typable(text):
            await self._send(hid.typing(text))

    async def _erase(self, count: int) -> None:
        await self._send(hid.chord(hid.BACKSPACE) * count)

    async def _load_pasteboard(self, text: str) -> None:
        """With a read-back, because on some runtimes `pbcopy` does nothing and says nothing."""
        with suppress(PodiumError):
            if self._borrowed_pasteboard is None:
                self._borrowed_pasteboard = await self._simctl.pasteboard()
            await self._simctl.set_pasteboard(text)
            if await self._simctl.pasteboard() == text:
                return
        raise UndeliveredError(
            Code.UNSUPPORTED,
            "Nothing was typed: idb types only ASCII, and this simulator's pasteboard fails.",
            "Other scripts then need WebDriverAgent: call driver_setup.",
        )

    async def known_attitude(self) -> tuple[Rect, Orientation]:
        try:
            bounds, orientation = await self._compass.attitude()
        except UndeliveredError:
            raise
        except PodiumError as error:  # the touch that was to follow has not been sent
            raise UndeliveredError.like(error) from None
        if orientation is None:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"idb cannot tell which way {self._udid} is turned, so nothing was sent.",
                "Turn it upright, update the companion (`brew upgrade idb-companion`), or use "
                "WebDriverAgent (driver_setup).",
            )
        return bounds, orientation

    async def shape(self) -> tuple[Rect, Screen | None]:
        dump = "[]"
        try:
            dump = await self._tree()
            screen = await self._parse(dump)
        except PodiumError as error:
            if error.code not in (Code.UNREADABLE, Code.COMMAND_FAILED):
                raise
            with suppress(PodiumError):
                return idb_frame(dump), None
            return idb_frame("[]"), None
        return screen.bounds, screen

    async def frame_at(self, point: Point) -> Rect | None:
        try:
            return idb_frame(await self._use(lambda companion: companion.element_at(point)))
        except PodiumError as error:
            if error.code is Code.LINK_LOST or isinstance(error, DeviceGoneError):
                raise
            return None

    async def told_orientation(self) -> Orientation | None:
        return _ORIENTATIONS.get(await self._use(lambda companion: companion.orientation()))

    async def upright_panel(self) -> tuple[int, int, float]:
        self._panel = self._panel or await self._use(lambda companion: companion.panel())
        if not self._panel:
            seen = likely_metrics(png_within(await self._use(lambda idb: idb.screenshot())))
            short, long = sorted((seen.width, seen.height))
            self._panel = short, long, seen.pixels_per_unit
        return self._panel

    async def _tree(self) -> str:
        self.tree_is_slow = True  # until it comes, so still if the caller gives up
        try:
            dump = await self._ask(Use(lambda companion: companion.tree(), _TREE_LIMIT_S))
        except PodiumError:
            self.tree_is_slow = False
            raise
        self.tree_is_slow = False
        return dump

    async def _parse(self, dump: str) -> Screen:
        screen = await self._parser.parse(dump)
        self._compass.note_read(screen)
        self._patience = None
        return screen

    async def _send(self, events: Sequence[hid.Event]) -> None:
        limit_s = _RPC_LIMIT_S + len(events) * 0.02
        try:
            await self._ask(Use(lambda companion: companion.send(events), limit_s), acts=True)
        finally:
            self._compass.note_input()

    async def _use(self, work: Callable[["Companion"], Awaitable[R]]) -> R:
        return await self._ask(Use(work, _RPC_LIMIT_S))


class IdbTouch(Facet):
    """Learns the attitude ahead of the touch, so that a call which ends there has sent nothing."""

    def __init__(self, idb: IdbUi) -> None:
        super().__init__(idb)
        self._idb = idb

    async def ready(self) -> None:
        await self._idb.ready()
        await self._idb.known_attitude()

    def holdup(self) -> PodiumError | None:
        return self._idb.holdup()

    async def tap(self, point: Point) -> None:
        await self._idb.tap(point)

    async def double_tap(self, point: Point) -> None:
        await self._idb.double_tap(point)

    async def long_press(self, point: Point, ms: int) -> None:
        await self._idb.long_press(point, ms)

    async def swipe(self, start: Point, end: Point, ms: int) -> None:
        await self._idb.swipe(start, end, ms)
