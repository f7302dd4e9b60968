"""A stand-in simulator or iPhone as a test sees it. Everything may be used from any thread."""

import asyncio
from collections.abc import Sequence
from functools import partial

from podium_actors.sandbox.ios import captured
from podium_actors.sandbox.ios.device import Device
from podium_actors.sandbox.ios.wda.server import start_detached
from podium_actors.sandbox.loop import LoopThread, Tasks
from podium_actors.sandbox.phone import Phone


class IosPhone(Phone[Device]):
    """Sizes and points are in points."""

    def __init__(self, device: Device, loop: LoopThread) -> None:
        super().__init__(device.udid, device, loop)
        self.faults = device.faults
        self._agents = Tasks()

    @property
    def state(self) -> str:
        return self.device.state

    @property
    def alert(self) -> str | None:
        """The title of the alert that is showing."""
        dialog = self._handset.system_dialog or self._handset.foreground.dialog
        return dialog.title if dialog else None

    @property
    def alert_answers(self) -> list[str]:
        """The buttons that closed the alerts of `show_alert`."""
        return list(self.device.alert_answers)

    @property
    def companions(self) -> int:
        return len(self.device.companions)

    @property
    def wda_running(self) -> bool:
        return self.device.agent is not None

    def shut_down(self) -> None:
        self._loop.call(self.device.shut_down)

    def unplug(self) -> None:
        """A phone stays paired but out of reach; a simulator loses its runtime."""
        self.device.available = False
        self.kill_wda()

    def plug(self) -> None:
        self.device.available = True

    def start_wda(self, port: int = 0) -> str:
        """Start WebDriverAgent as someone else might have, and give its URL on this host."""
        return self._loop.run(start_detached(self.device, port, self._agents))

    def kill_wda(self) -> None:
        async def kill() -> None:
            self.device.kill_agent()
            while self.device.agent:  # noqa: ASYNC110 - it takes a few turns of the loop
                await asyncio.sleep(0.001)

        self._loop.run(kill())

    def drop_wda_session(self) -> None:
        self.device.session = None

    def kill_companion(self) -> None:
        async def kill() -> None:
            doomed = list(self.device.companions)
            for killed in doomed:
                killed.set()
            while set(doomed) & set(self.device.companions):  # noqa: ASYNC110 - as above
                await asyncio.sleep(0.001)

        self._loop.run(kill())

    def rotate(self, quarter_turns: int) -> None:
        """One turn puts the device's top edge on the left, and three put it on the right."""
        self._loop.call(partial(self._handset.rotate, quarter_turns))

    def _leave_capture(self) -> None:
        self._handset.natural_size = self.device.model.size
        self._handset.rotate(0)

    def show_tree(self, tree: str | bytes, rotation: int | None = None) -> None:
        """Show idb's JSON, or WebDriverAgent's JSON or XML, through every backend."""
        self._loop.call(partial(captured.show_tree, self.device.handset, tree, rotation))

    def show_alert(
        self, title: str, message: str = "", buttons: Sequence[str] = ("Cancel", "OK")
    ) -> None:
        answer = self.device.alert_answers.append
        self._loop.call(partial(self.device.handset.show_alert, title, message, buttons, answer))

    def list_every_row(self) -> None:
        """Have the long list put all its rows in the tree, as a UIKit table does."""
        self._handset.demo.recycles_rows = False
        self._loop.call(self._handset.changed)
