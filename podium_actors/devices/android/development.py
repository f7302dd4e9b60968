"""What an app's debug build needs of its Android device, to talk to servers on this machine."""

from podium_actors.bridges.adb_device import AdbDevice
from podium_actors.errors import Code, PodiumError, excerpt


class Development:
    name = "adb"

    def __init__(self, adb: AdbDevice) -> None:
        self._adb = adb

    async def ready(self) -> None:
        pass

    async def own_name(self) -> str:
        names = "ro.product.model", "ro.build.version.release", "ro.build.version.sdk"
        said = await self._adb.script(*(["getprop", name] for name in names))
        model, release, api, *_ = *said.stdout.splitlines(), "", "", ""
        return f"{model} - {release} - API {api}"

    async def reach_host(self, port: int) -> None:
        await self._reverse(port, f"tcp:{port}")

    async def host_route(self, port: int) -> str | None:
        async with self._adb.pipe("reverse:list-forward") as (reader, _):
            listed = (await reader.read())[4:].decode(errors="replace")
        rows = (line.split()[-2:] for line in listed.splitlines())
        return next((row[-1] for row in rows if row[:1] == [f"tcp:{port}"]), None)

    async def put_back_route(self, port: int, route: str | None) -> None:
        if route:
            await self._reverse(port, route)
            return
        async with self._adb.pipe(f"reverse:killforward:tcp:{port}") as (reader, _):
            await reader.read(1024)  # it fails only if it is gone already

    async def _reverse(self, port: int, route: str) -> None:
        async with self._adb.pipe(f"reverse:forward:tcp:{port};{route}") as (reader, _):
            if await reader.readexactly(4) != b"OKAY":
                reason = (await reader.read(1024))[4:].decode(errors="replace")
                raise PodiumError(
                    Code.COMMAND_FAILED,
                    f"{self._adb.serial} refused to reverse port {port}: {excerpt(reason)}.",
                    "Choose another port, or end the app that listens on it there.",
                )
