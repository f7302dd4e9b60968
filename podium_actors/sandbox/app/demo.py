"""The demo app's screens."""

from functools import partial

from podium_actors.sandbox.app.demo_state import ROW_COUNT, DemoState
from podium_actors.sandbox.app.layout import Button, Page
from podium_actors.sandbox.app.views import Rect, Role, View


class DemoApp(DemoState):
    def compose(self, page: Page) -> None:
        getattr(self, f"_{self.screen}")(page)
        if self.status:
            page.label("error" if self.screen == "login" else "status", self.status)

    def _link_to(self, screen: str, label: str) -> Button:
        return Button(f"open_{screen}", label, partial(self.go, screen))

    def _tabs(self) -> list[Button]:
        return [
            Button("tab_start", "Start", partial(self.go, "home")),
            Button("tab_profile", "Profile", partial(self.go, "profile")),
        ]

    def _toggle(self, page: Page, role: Role, id_: str, label: str) -> None:
        flip = partial(self.checked.symmetric_difference_update, {id_})
        page.toggle(role, Button(id_, label, flip), checked=id_ in self.checked)

    def _login(self, page: Page) -> None:
        page.title = "Podium Demo"
        self.text_field(page, "email", "Email")
        self.text_field(page, "password", "Password", secret=True)
        page.buttons(Button("sign_in", "Sign in", self.sign_in))

    def _home(self, page: Page) -> None:
        page.title, page.tabs = "Welcome", self._tabs()
        self.text_field(page, "search", "Search")
        page.buttons(Button("count", "Count", self.increment))
        page.label("taps", f"Taps: {self.count}")
        page.buttons(self._link_to("form", "Form"), self._link_to("list", "Long list"))
        page.buttons(self._link_to("dialog", "Dialog"), self._link_to("checkout", "Checkout"))
        page.buttons(self._link_to("stopwatch", "Stopwatch"), self._link_to("slide", "Slide"))
        page.buttons(
            self._link_to("chat", "Chat"),
            Button("toast", "Toast", partial(self.system.toast, "Saved")),
        )
        page.buttons(
            Button("camera", "Camera", self.use_camera),
            Button("crash", "Crash", partial(self.system.crash, self)),
        )

    def _profile(self, page: Page) -> None:
        page.title, page.tabs = "Your account", self._tabs()
        page.label("user", f"Signed in as {self.user or 'a guest'}")
        page.buttons(Button("sign_out", "Sign out", self.sign_out))

    def _form(self, page: Page) -> None:
        page.title = "Your details"
        self.text_field(page, "name", "Name")
        self.text_field(page, "notes", "Notes")
        self._toggle(page, "checkbox", "terms", "Accept terms")
        self._toggle(page, "switch", "newsletter", "Newsletter")
        for plan in ("free", "pro"):
            choose = Button(f"plan_{plan}", plan.title(), partial(self.choose_plan, plan))
            page.toggle("radio", choose, checked=self.plan == plan)
        page.buttons(
            Button("archive", "Archive", partial(self.say, "Archived"), enabled=False),
            Button("submit", "Submit", self.submit_form),
        )

    def _list(self, page: Page) -> None:
        page.title = "Inventory"
        page.recycle([n for n in range(1, ROW_COUNT + 1) if n not in self.deleted], self._row)

    def _row(self, number: int, frame: Rect) -> View:
        name, split = f"Item {number}", frame.right - 96
        delete = Button("delete", "Delete", partial(self.deleted.add, number))
        return View(
            "group",
            frame,
            "row",
            on_tap=partial(self.system.toast, f"Opened {name}"),
            on_hold=partial(self.system.toast, f"Held {name}"),
            children=[
                View("label", frame._replace(right=split), "row_title", name),
                delete.view(frame._replace(left=split)),
            ],
        )

    def _checkout(self, page: Page) -> None:
        if self.receipt_ready:
            page.title = "Receipt"
            page.label("summary", "Thank you for your order")
            page.buttons(Button("order_again", "Order again", self.pay))
        else:
            page.title = "Your order"
            page.label("summary", "Total: $12.00")
            page.buttons(Button("pay", "Pay", self.pay))

    def _stopwatch(self, page: Page) -> None:
        page.title = "Timer"
        page.label("elapsed", f"{self.tenths / 10:.1f} s")
        label = "Stop" if self.stopped_at is None else "Restart"
        page.buttons(Button(label.lower(), label, self.toggle_stopwatch))

    def _slide(self, page: Page) -> None:
        page.title = "Offer"
        page.shift = self.slide_left * page.area.width * 0.8
        page.buttons(
            Button("accept", "Accept", partial(self.say, "Offer accepted")),
            Button("decline", "Decline", partial(self.say, "Offer declined")),
        )

    def _chat(self, page: Page) -> None:
        page.title = "Team chat"
        self.text_field(page, "message", "Message")
        page.buttons(Button("send", "Send", self.send_message))
        for line in reversed(self.chat.messages[-50:]):
            page.label("chat_line", line)

    def _link(self, page: Page) -> None:
        page.title = "Link opened"
        page.label("url", self.link)
