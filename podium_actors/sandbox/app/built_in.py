"""The apps that come with a phone."""

from functools import partial

from podium_actors.sandbox.app.base import App
from podium_actors.sandbox.app.layout import Button, Page


class Launcher(App):
    def compose(self, page: Page) -> None:
        page.title = "Apps"
        for app in self.system.apps.values():
            if app is not self:
                page.buttons(Button("icon", app.name, partial(self.system.launch, app)))


class Settings(App):
    def clear_data(self) -> None:
        self.switched_on = {"wifi"}
        super().clear_data()

    def compose(self, page: Page) -> None:
        page.title = "Settings"
        for id_, label in (("wifi", "Wi-Fi"), ("bluetooth", "Bluetooth")):
            flip = partial(self.switched_on.symmetric_difference_update, {id_})
            page.toggle("switch", Button(id_, label, flip), checked=id_ in self.switched_on)
        page.label("device_name", f"Device name: {self.system.name}")
        page.label("translated_title", "设置")
