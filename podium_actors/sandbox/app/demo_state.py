"""The demo app: its state, and what its controls do."""

import math
import re
import time
from collections.abc import Hashable
from dataclasses import dataclass, field

from podium_actors.sandbox.app.base import App, System
from podium_actors.sandbox.app.journal import Log
from podium_actors.sandbox.app.layout import Button, Dialog

APP_ID = "dev.podium.demo"
PASSWORD = "secret"  # noqa: S105 - it guards nothing
ROW_COUNT = 400
PAYMENT_SECONDS = 2.5
SLIDE_SECONDS = 0.4
FRAME_SECONDS = 0.016
SCREEN_NAMES = (
    "login", "home", "profile", "form", "list", "dialog", "checkout", "stopwatch", "slide", "chat",
    "link",
)  # fmt: skip


@dataclass(slots=True)
class ChatRoom:
    """Shared by the phones of one sandbox."""

    messages: Log[str] = field(default_factory=Log)
    sent: int = 0


class DemoState(App):
    def __init__(self, system: System, chat: ChatRoom) -> None:
        self.chat = chat
        super().__init__(system, APP_ID, "Podium Demo")

    def clear_data(self) -> None:
        self.user: str | None = None
        super().clear_data()

    def reset(self) -> None:
        super().reset()
        self.history = ["home" if self.user else "login"]
        self.status = ""
        self.count = 0
        self.checked: set[str] = set()
        self.plan = "free"
        self.deleted: set[int] = set()
        self.orders = 0
        self.link = ""
        self.paid_at: float | None = None
        self.stopped_at: float | None = None
        self.entered_at = time.monotonic()

    def go(self, screen: str) -> None:
        if screen == "dialog":
            self.go("home")
            self.confirm_discard()
            return
        super().go(screen)
        self.status, self.paid_at, self.stopped_at = "", None, None
        self.entered_at = time.monotonic()

    def show(self, screen: str) -> None:
        """Jump to a screen, with Home behind it."""
        if screen not in SCREEN_NAMES:
            raise ValueError(f"no screen {screen!r}; there are {', '.join(SCREEN_NAMES)}")
        self.history = [] if screen == "login" else ["home"]
        self.go(screen)

    def handles(self, url: str) -> bool:
        return url.partition(":")[0] in {"shop", "demo", "http", "https"}

    def open(self, url: str) -> None:
        self.link = url
        screen = re.split("[/?#]", url.removeprefix("demo://"))[0]
        self.show(screen if screen in SCREEN_NAMES else "link")

    def moment(self) -> Hashable:
        match self.screen:
            case "stopwatch":
                return self.tenths
            case "slide":
                return self.slide_left
            case "checkout":
                return self.receipt_ready
            case "chat":
                return self.chat.sent
        return None

    def rests_in(self) -> float:
        if self.screen == "stopwatch" and self.stopped_at is None:
            return math.inf
        return self.slide_left * SLIDE_SECONDS if self.screen == "slide" else 0

    @property
    def tenths(self) -> int:
        return int(((self.stopped_at or time.monotonic()) - self.entered_at) * 10)

    @property
    def slide_left(self) -> float:
        """The share of the slide that is still to come."""
        frames = (time.monotonic() - self.entered_at) // FRAME_SECONDS
        return max(0, 1 - frames * FRAME_SECONDS / SLIDE_SECONDS)

    @property
    def receipt_ready(self) -> bool:
        return self.paid_at is not None and time.monotonic() - self.paid_at >= PAYMENT_SECONDS

    def submit(self) -> None:
        if self.focus == "email":
            self.focus = "password"
        elif self.focus == "password":
            self.sign_in()
        elif self.focus == "message":
            self.send_message()
        else:
            self.focus = None

    def sign_in(self) -> None:
        if "@" in self.value("email") and self.value("password") == PASSWORD:
            self.user = self.value("email")
            self.show("home")
        else:
            self.status = "Wrong email or password"

    def sign_out(self) -> None:
        self.clear_data()

    def increment(self) -> None:
        self.count += 1

    def say(self, status: str) -> None:
        self.status = status

    def choose_plan(self, plan: str) -> None:
        self.plan = plan

    def submit_form(self) -> None:
        name = self.value("name")
        self.status = f"Thanks, {name}" if name else "Name is required"
        self.focus = None

    def pay(self) -> None:
        """Every tap is charged, which is what makes a second one harmful."""
        self.orders += 1
        if self.paid_at is None or self.receipt_ready:
            self.paid_at = time.monotonic()

    def toggle_stopwatch(self) -> None:
        if self.stopped_at is None:
            self.stopped_at = time.monotonic()
        else:
            self.go("stopwatch")

    def send_message(self) -> None:
        if text := self.value("message"):
            self.chat.messages.add(f"{self.user or self.system.name}: {text}")
            self.chat.sent += 1
            self.fields["message"].replace("")

    def confirm_discard(self) -> None:
        def close(status: str) -> None:
            self.dialog, self.status = None, status

        buttons = (
            Button("confirm", "Discard", lambda: close("Draft discarded")),
            Button("cancel", "Cancel", lambda: close("Draft kept")),
        )
        self.focus = None
        self.dialog = Dialog(self.id, "Discard draft?", buttons, "This cannot be undone.")

    def use_camera(self) -> None:
        self.system.ask_permission(
            self,
            "take pictures and record video",
            lambda allowed: self.say("Camera allowed" if allowed else "Camera denied"),
        )
