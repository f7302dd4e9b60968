"""The state of one simulator or iPhone. Only the sandbox's loop touches it."""

import asyncio
import io
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from podium_actors.sandbox.app import touch
from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.app.journal import Launch
from podium_actors.sandbox.app.painter import screenshot
from podium_actors.sandbox.ios.faults import IosFaults
from podium_actors.sandbox.ios.handset import IosHandset
from podium_actors.sandbox.ios.nodes import Snapshot
from podium_actors.sandbox.loop import Service

if TYPE_CHECKING:
    from podium_actors.sandbox.ios.webinspector import Inspector

ORIENTATIONS = ("portrait", "landscapeLeft", "portraitUpsideDown", "landscapeRight")
"""By quarter turns. In `landscapeLeft` the device's top edge is on the left."""


@dataclass(frozen=True, slots=True)
class Model:
    name: str = "iPhone 17 Pro"
    size: tuple[int, int] = (402, 874)
    """In points, upright."""
    scale: int = 3
    os_version: str = "26.5"


def stable_uuid(*names: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_OID, repr(names))).upper()


class Device:
    def __init__(
        self, udid: str, model: Model, delays: Delays, chat: ChatRoom, *, simulated: bool
    ) -> None:
        self.udid = udid
        self.identifier = udid if simulated else stable_uuid(udid)
        """CoreDevice's name for it, which xcodebuild and iproxy do not know."""
        self.model = model
        self.delays = delays
        self.simulated = simulated
        self.handset = IosHandset(model.name, model.size, 1, chat)
        self.handset.faults = self.faults = IosFaults()
        self.journal = self.handset.journal
        self.state = "Booted"
        self.available = True
        """False for a simulator whose runtime is gone, and for a phone that is unplugged."""
        self.usable_at = 0.0
        """When, on the loop's clock, its boot is over."""
        self.responsive = asyncio.Event()
        self.responsive.set()
        self.location: tuple[float, float] | None = None
        self.permissions: dict[tuple[str, str], str] = {}
        """`grant` or `revoke`, by bundle id and service."""
        self.media: list[Path] = []
        self.keychain_resets = 0
        self.alert_answers: list[str] = []
        self.recording = False
        self.has_window = False
        self.ports: dict[int, Service] = {}
        """What listens on a phone, where only the USB relay reaches it."""
        self.companions: list[asyncio.Event] = []
        """One for each that runs. Setting it kills that one."""
        self.agent: asyncio.Event | None = None
        """Setting it kills WebDriverAgent."""
        self.session: str | None = None
        """WebDriverAgent's only session."""
        self.environment: dict[str, str] = {}
        """A simulator's variables."""
        self.webview: Inspector | None = None
        self._pids: dict[tuple[str, int], int] = {}
        self._snapshot: Snapshot | None = None

    @property
    def online(self) -> bool:
        return self.available and self.state == "Booted"

    @property
    def has_screenshot_service(self) -> bool:
        """The one that idb and idevicescreenshot use. Phones lost it with iOS 17."""
        return self.simulated or int(self.model.os_version.partition(".")[0]) < 17

    @property
    def boot_remaining(self) -> float:
        return max(0, self.usable_at - asyncio.get_running_loop().time())

    @property
    def pixels(self) -> tuple[int, int]:
        """Of the frame buffer, which does not turn."""
        width, height = self.handset.natural_size
        return width * self.model.scale, height * self.model.scale

    def pid(self, app: App) -> int:
        return self._pids.setdefault((app.id, app.starts), 40000 + len(self._pids))

    def boot(self) -> None:
        self.state = "Booted"
        self.usable_at = asyncio.get_running_loop().time() + self.delays.boot
        self.handset.go_home()

    def shut_down(self) -> None:
        self.state = "Shutdown"
        self.kill_agent()
        self.handset.show_system_dialog(None)
        for app in self.handset.apps.values():
            self.handset.stop(app)

    async def went_offline(self) -> None:
        while self.online:  # noqa: ASYNC110 - `available` is set from other threads
            await asyncio.sleep(0.05)

    def kill_agent(self) -> None:
        if self.agent:
            self.agent.set()

    def launch(self, app: App, *, restart: bool, extras: dict[str, str] | None = None) -> int:
        self.journal.intents.add(Launch("launch", app=app.id, extras=extras or {}))
        if restart:
            self.handset.stop(app)
        self.handset.launch(app)
        return self.pid(app)

    def open_url(self, url: str) -> bool:
        app = next((app for app in self.handset.apps.values() if app.handles(url)), None)
        self.journal.intents.add(Launch("open", url, app.id if app else ""))
        if app:
            app.open(url)
            self.handset.launch(app)
        return app is not None

    def stroke(self, start: touch.Point, end: touch.Point, duration: float, route: str) -> None:
        focus = self.handset.foreground.focus
        touch.stroke(self.handset, start, end, duration, route)
        if focus and self.faults.stuck_focus:
            self.handset.typist.focus(focus)
        self.handset.after_stroke(start, end)
        if self.faults.drop_reply_after_touch:
            self.faults.drop_reply_after_touch = False
            raise ConnectionResetError

    def from_portrait(self, x: float, y: float) -> touch.Point:
        """Where a point of the glass is on the screen as the user sees it."""
        width, height = self.handset.natural_size
        turned = ((x, y), (y, width - x), (width - x, height - y), (height - y, x))
        return turned[self.handset.rotation]

    def snapshot(self) -> Snapshot:
        windows = self.handset.windows()
        if not self._snapshot or self._snapshot.windows is not windows:
            app = self.handset.foreground
            # While the system asks something, SpringBoard is the active app.
            system = app is self.handset.launcher or self.handset.system_dialog
            name = " " if system else app.name
            self._snapshot = Snapshot(windows, self.handset.size, name)
        return self._snapshot

    async def picture(self, image_format: str = "PNG", *, upright: bool) -> bytes:
        """In pixels. One that is not upright lies as it does in the portrait frame buffer."""
        if self.faults.broken_screenshot:
            return b""
        turns = 0 if upright else self.handset.rotation
        pictures, key = self.snapshot().pictures, (image_format, turns, self.handset.visible_toast)
        if key not in pictures:
            image = await screenshot(self.handset, image_format, zoom=self.model.scale)
            pictures[key] = await asyncio.to_thread(_turned, image, turns) if turns else image
        return pictures[key]


def _turned(data: bytes, quarter_turns: int) -> bytes:
    from PIL import Image  # noqa: PLC0415 - slow to import, and seldom needed

    output, image = io.BytesIO(), Image.open(io.BytesIO(data))
    image.rotate(-90 * quarter_turns, expand=True).save(output, image.format, compress_level=1)
    return output.getvalue()
