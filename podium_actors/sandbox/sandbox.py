"""A set of stand-in phones, served from a thread of this process."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Self

from podium_actors.sandbox.android.device import Hardware
from podium_actors.sandbox.android.emulator import emulator
from podium_actors.sandbox.android.phone import AndroidPhone
from podium_actors.sandbox.android.rack import Rack
from podium_actors.sandbox.app.demo_state import ChatRoom
from podium_actors.sandbox.app.faults import Delays
from podium_actors.sandbox.ios.device import Model
from podium_actors.sandbox.ios.faults import Toolchain
from podium_actors.sandbox.ios.idb.program import installable
from podium_actors.sandbox.ios.mac import Mac, Run
from podium_actors.sandbox.ios.phone import IosPhone
from podium_actors.sandbox.ios.programs import PROGRAMS, USUAL_PROGRAMS, run_program
from podium_actors.sandbox.loop import HOST, LoopThread
from podium_actors.sandbox.programs import Program, Programs

USUAL = Hardware()
IPHONE = Model()


class Sandbox:
    """Use it in a `with` statement. Its methods may be called from any thread."""

    def __init__(
        self,
        android: int = 1,
        delays: Delays | None = None,
        *,
        simulators: int = 0,
        iphones: int = 0,
        ios_programs: Collection[str] | None = None,
    ) -> None:
        """Without `ios_programs`, the usual ones come with the first iOS device."""
        if unknown := set(ios_programs or ()) - set(PROGRAMS):
            raise ValueError(f"there is no stand-in for {', '.join(sorted(unknown))}")
        self._ios_counts = simulators, iphones
        self._ios_programs = ios_programs
        self._ios: list[IosPhone] = []
        self._count = android
        self._delays = delays or Delays()

    def __enter__(self) -> Self:
        self.root = Path(tempfile.mkdtemp(prefix="podium-sandbox-"))
        self.home = self.root / "home"
        self.sdk = self.root / "sdk"
        self.bin = self.root / "bin"
        self.home.mkdir()
        self._loop = LoopThread()
        self._programs = Programs()
        chat = ChatRoom()
        self._rack = Rack(self._loop, self.home, self._delays, chat)
        self._mac = Mac(self.home, self._rack, chat)
        try:
            self._loop.run(self._start())
        except BaseException:
            self.__exit__()
            raise
        return self

    async def _start(self) -> None:
        await self._programs.listener.open()
        await self._rack.adb.listener.open()
        self.add_program(self.sdk / "emulator" / "emulator", partial(emulator, self._rack))
        for _ in range(self._count):
            self._rack.add(USUAL, "device")
        self._install(self._ios_programs or ())
        for _ in range(self._ios_counts[0]):
            self.add_simulator()
        for _ in range(self._ios_counts[1]):
            self.add_iphone()

    def _install(self, names: Collection[str]) -> None:
        for name in names:
            if name != "idb_companion" or installable():
                self.add_program(self.bin / name, partial(run_program, self._mac))

    def __exit__(self, *_: object) -> None:
        self._loop.call(self._rack.close)
        self._loop.call(self._programs.listener.close)
        self._loop.close()
        shutil.rmtree(self.root, ignore_errors=True)

    @property
    def android(self) -> list[AndroidPhone]:
        return list(self._rack.phones)

    @property
    def simulators(self) -> list[IosPhone]:
        return [phone for phone in self._ios if phone.device.simulated]

    @property
    def iphones(self) -> list[IosPhone]:
        return [phone for phone in self._ios if not phone.device.simulated]

    @property
    def phones(self) -> list[AndroidPhone | IosPhone]:
        return [*self.android, *self.simulators, *self.iphones]

    @property
    def toolchain(self) -> Toolchain:
        return self._mac.toolchain

    @property
    def wda_project(self) -> Path:
        """A stand-in `WebDriverAgent.xcodeproj`, which the sandbox's xcodebuild can build."""
        return self._mac.wda_project()

    @property
    def crash_reports(self) -> Path:
        return self._mac.crash_reports

    def runs(self, *first_words: str) -> list[Run]:
        """The latest runs of the Mac's programs whose arguments start so, oldest first."""
        runs = list(self._mac.runs)
        return [run for run in runs if tuple(run.argv[: len(first_words)]) == first_words]

    def phone(self, phone_id: str) -> AndroidPhone | IosPhone:
        for phone in self.phones:
            if phone.id == phone_id:
                return phone
        raise LookupError(f"there is no phone {phone_id}")

    @property
    def adb_port(self) -> int:
        return self._rack.adb.listener.port

    @property
    def adb_requests(self) -> list[str]:
        """The latest `host:` requests that the adb server got."""
        return list(self._rack.adb.requests)

    @property
    def env(self) -> dict[str, str]:
        """Points any adb client here. The home folder holds the emulator console's token."""
        path = os.pathsep.join([str(self.bin), os.environ.get("PATH", os.defpath)])
        return {
            **({"PATH": path} if self.bin.exists() else {}),
            "ADB_SERVER_SOCKET": f"tcp:{HOST}:{self.adb_port}",
            "ANDROID_ADB_SERVER_ADDRESS": HOST,
            "ANDROID_ADB_SERVER_HOST": HOST,
            "ANDROID_ADB_SERVER_PORT": str(self.adb_port),
            "ANDROID_HOME": str(self.sdk),
            "ANDROID_SDK_ROOT": str(self.sdk),
            "HOME": str(self.home),
            "USERPROFILE": str(self.home),
        }

    def add_android(  # noqa: PLR0913 - each is an optional trait of the phone
        self,
        *,
        serial: str | None = None,
        state: str = "device",
        size: tuple[int, int] = USUAL.size,
        density: int = USUAL.density,
        api: int = USUAL.api,
        features: tuple[str, ...] | None = None,
        emulator: bool = False,
        avd: str | None = None,
    ) -> AndroidPhone:
        """Plug a phone in. An emulator is already booted, and is named for its console's port."""
        if not (emulator or avd):
            hardware = Hardware(size, density, api, features)
            return self._loop.call(partial(self._rack.add, hardware, state, serial))
        if serial:
            raise ValueError("an emulator's serial comes from its port")
        name = avd or f"Sandbox_{len(self._rack.avds) + 1}"
        self._rack.avds[name] = Hardware(size, density, api, features, name)
        return self._loop.run(self._rack.add_emulator(self._rack.avds[name], state))[0]

    def add_simulator(
        self,
        model: Model = IPHONE,
        *,
        udid: str | None = None,
        booted: bool = True,
        available: bool = True,
    ) -> IosPhone:
        phone = self._add_ios(model, udid, simulated=True)
        phone.device.available = available
        if not (booted and available):
            phone.shut_down()
        return phone

    def add_iphone(self, model: Model = IPHONE, *, udid: str | None = None) -> IosPhone:
        return self._add_ios(model, udid, simulated=False)

    def _add_ios(self, model: Model, udid: str | None, *, simulated: bool) -> IosPhone:
        if self._ios_programs is None and not self._ios:
            self._install(USUAL_PROGRAMS)
        device = self._loop.call(partial(self._mac.add, model, udid, simulated=simulated))
        self._ios.append(IosPhone(device, self._loop))
        return self._ios[-1]

    def add_avd(
        self,
        name: str,
        *,
        size: tuple[int, int] = USUAL.size,
        density: int = USUAL.density,
        api: int = USUAL.api,
    ) -> None:
        """Define a virtual device that the `emulator` program can boot."""
        self._rack.avds[name] = Hardware(size, density, api, avd=name)

    def add_program(self, path: Path, program: Program) -> None:
        """Make an executable file whose work is done by a coroutine in the sandbox."""
        self._programs.install(path, program)

    def set_delays(self, delays: Delays) -> None:
        """For every phone, present and future."""
        self._rack.delays = delays
        for phone in self.phones:
            phone.delays = delays

    def stop_adb_server(self) -> None:
        """Drop every connection and forward, and refuse new ones."""
        self._loop.call(self._rack.adb.stop)

    def restart_adb_server(self, downtime: float = 0) -> None:
        """Stop, and return once the same port is served again."""
        self.stop_adb_server()
        self._loop.run(asyncio.sleep(downtime))
        self._loop.run(self._rack.adb.listener.open(self.adb_port))
