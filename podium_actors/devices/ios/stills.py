"""Pictures of an iPhone that has no driver for its screen."""

from pathlib import Path

from podium_actors.bridges.xcode import RefusedError, Xcode
from podium_actors.devices.ios.logs import INSTALL_LIBIMOBILEDEVICE
from podium_actors.devices.ios.pictures import ProgramCamera
from podium_actors.errors import Code, UndeliveredError, excerpt
from podium_actors.runtime.host import Host
from podium_actors.runtime.programs import Sought, program

_GONE_IN_17 = "From iOS 17 it takes WebDriverAgent (driver_setup), or devicectl from Xcode 27."


class DevicectlCamera(ProgramCamera):
    name = "devicectl"

    def __init__(self, xcode: Xcode, udid: str) -> None:
        super().__init__(udid)
        self._xcode = xcode

    async def ready(self) -> None:
        await self._xcode.xcrun.require()

    async def _save(self, path: Path) -> None:
        try:
            await self._xcode.devicectl(
                "device capture screenshot", "--device", self.udid, "--destination", path
            )
        except RefusedError as error:
            raise UndeliveredError.like(error) from None


class Idevicescreenshot(ProgramCamera):
    name = "idevicescreenshot"

    def __init__(self, host: Host, udid: str) -> None:
        super().__init__(udid)
        self._host = host
        self._program = Sought(program(self.name, INSTALL_LIBIMOBILEDEVICE, host.settings))

    async def ready(self) -> None:
        await self._program.require()

    async def _save(self, path: Path) -> None:
        argv: list[str | Path] = [await self._program.require(), "--udid", self.udid, path]
        if (done := await self._host.processes.run(argv)).status:
            raise UndeliveredError(
                Code.COMMAND_FAILED,
                f"{self.name} failed: {excerpt(done.output.partition('Remember')[0])}",
                f"Attach the phone by cable, with Xcode open. {_GONE_IN_17}",
            )
