"""Android's own windows: the system bars and the system dialogs."""

from collections.abc import Callable
from functools import partial

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.handset import Handset
from podium_actors.sandbox.app.layout import Button, Dialog
from podium_actors.sandbox.app.views import Rect, View, Window

SYSTEM_UI = "com.android.systemui"
PERMISSIONS = "com.android.permissioncontroller"
PERMISSION_ACTIVITY = f"{PERMISSIONS}/{PERMISSIONS}.permission.ui.GrantPermissionsActivity"


class AndroidHandset(Handset):
    launcher_id = "com.android.launcher3"
    settings_id = "com.android.settings"
    keyboard_id = "com.google.android.inputmethod.latin"
    top_inset = 24
    bottom_inset = 48

    def activity(self, package: str) -> str:
        """The short name of a package's only activity."""
        names = {self.launcher_id: ".Launcher", self.settings_id: ".Settings"}
        return names.get(package, ".MainActivity")

    def system_bars(self, screen: Rect) -> list[Window]:
        status = View("group", screen._replace(bottom=self.top_inset), "status_bar")
        clock = Rect(16, 0, 72, self.top_inset)
        battery = Rect(screen.right - 56, 0, screen.right - 8, self.top_inset)
        status.children = [
            View("label", clock, "clock", "12:00"),
            View("icon", battery, "battery", description="100%"),
        ]
        frame = screen._replace(top=screen.bottom - self.bottom_inset)
        back, home, recent = frame.columns(3)
        navigation = View("group", frame, "navigation_bar_frame")
        navigation.children = [
            View("icon", back, "back", description="Back", on_tap=self.go_back),
            View("icon", home, "home", description="Home", on_tap=self.go_home),
            View("icon", recent, "recent_apps", description="Overview", on_tap=self.go_home),
        ]
        return [
            self.window("bar", SYSTEM_UI, status, "StatusBar"),
            self.window("bar", SYSTEM_UI, navigation, "NavigationBar0"),
        ]

    def ask_permission(self, app: App, what: str, answer: Callable[[bool], None]) -> None:
        def button(id_: str, label: str) -> Button:
            def choose() -> None:
                self.show_system_dialog(None)
                answer(id_ != "deny")

            return Button(f"{PERMISSIONS}:id/permission_{id_}_button", label, choose)

        buttons = (
            button("allow_foreground_only", "While using the app"),
            button("allow_one_time", "Only this time"),
            button("deny", "Don\N{RIGHT SINGLE QUOTATION MARK}t allow"),
        )
        dialog = Dialog(
            PERMISSIONS,
            f"Allow {app.name} to {what}?",
            buttons,
            title_id=f"{PERMISSIONS}:id/permission_message",
            window_title=PERMISSION_ACTIVITY,
        )
        self.show_system_dialog(dialog)

    def show_anr(self, package: str) -> None:
        app = self.apps.get(package)

        def close_app() -> None:
            self.show_system_dialog(None)
            if app:
                self.stop(app)

        buttons = (
            Button("android:id/aerr_close", "Close app", close_app),
            Button("android:id/aerr_wait", "Wait", partial(self.show_system_dialog, None)),
        )
        dialog = Dialog(
            "android",
            f"{app.name if app else 'System UI'} isn't responding",
            buttons,
            title_id="android:id/alertTitle",
            window_title=f"Application Not Responding: {package}",
        )
        self.show_system_dialog(dialog)
