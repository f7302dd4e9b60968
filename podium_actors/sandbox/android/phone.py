"""A stand-in phone as a test sees it. Everything here may be used from any thread."""

from functools import partial

from podium_actors.sandbox.android import captured
from podium_actors.sandbox.android.adbd import serve_wire
from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.android.handset import SYSTEM_UI
from podium_actors.sandbox.app.shop import Shop
from podium_actors.sandbox.loop import HOST, Listener, LoopThread
from podium_actors.sandbox.phone import Phone


class AndroidPhone(Phone[Device]):
    def __init__(self, device: Device, loop: LoopThread) -> None:
        super().__init__(device.serial, device, loop)
        self.faults = device.faults
        self.wire = Listener(partial(serve_wire, device))

    @property
    def refuse_ui_server(self) -> bool:
        return self.faults.refuse_ui_server

    @refuse_ui_server.setter
    def refuse_ui_server(self, refuse: bool) -> None:
        self.faults.refuse_ui_server = refuse

    @property
    def ui_server_running(self) -> bool:
        return any(name.startswith("tcp:") for name in list(self.device.sockets))

    @property
    def open_pipes(self) -> int:
        return len(self.device.pipes)

    def listen(self) -> str:
        """Open the phone's side of the wire, and give the address for `adb connect`."""
        if not self.wire.port:
            self._loop.run(self.wire.open())
        return f"{HOST}:{self.wire.port}"

    def install_shop(self, backend: str) -> Shop:
        """An app that sends real requests to the URL `backend`, by way of the phone's proxy."""
        shop = Shop(self._handset, backend, self.device.proxy, self.device.authorities)
        self._loop.call(lambda: self._handset.apps.update({shop.id: shop}))
        return shop

    def trust(self, pem: str) -> None:
        """As installing a certificate authority in Settings does."""
        self.device.authorities.append(pem)

    def unplug(self) -> None:
        self._loop.call(partial(self.device.set_link, plugged=False))

    def plug(self) -> None:
        self._loop.call(partial(self.device.set_link, plugged=True))

    def set_state(self, state: str) -> None:
        """Any of adb's states, such as `device`, `offline` or `unauthorized`."""
        self._loop.call(partial(self.device.set_link, state=state))

    def kill_ui_server(self) -> None:
        self._loop.run(self.device.kill_all("app_process"))

    def rotate(self, quarter_turns: int) -> None:
        self._loop.call(partial(self.device.lock_rotation, quarter_turns))

    def _leave_capture(self) -> None:
        self._handset.natural_size = self.device.physical_size = self.device.hardware.size
        self.device.apply_rotation()

    def show_dump(self, xml: str | bytes) -> None:
        self._loop.call(partial(captured.show_dump, self.device, xml))

    def show_anr(self, package: str = SYSTEM_UI) -> None:
        def stall() -> None:
            self.device.logbook.anr(package, self.device.pid_of(package))
            self.device.handset.show_anr(package)

        self._loop.call(stall)

    def crash_natively(self) -> None:
        def crash() -> None:
            demo = self._handset.demo
            self.journal.crashes.add(demo.id)
            self.device.logbook.native_crash(demo.id, self.device.pid_of(demo.id))
            self._handset.stop(demo)

        self._loop.call(crash)

    def load_log(self, text: str, buffer: str = "main") -> None:
        """Add a real log, in the format `threadtime` or `time`, to one of logcat's buffers."""
        self._loop.call(partial(self.device.logbook.load, text, buffer))
