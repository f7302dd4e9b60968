"""The Android SDK's programs: where they are, and starting the adb server."""

import asyncio
from pathlib import Path

from podium_actors.bridges.adb import Address
from podium_actors.errors import Code, UndeliveredError, excerpt
from podium_actors.runtime.host import Host
from podium_actors.runtime.processes import decode
from podium_actors.runtime.programs import Program, program
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings

_SERVER_START_LIMIT_S = 15.0


def adb_program(settings: Settings) -> Program:
    return _sdk_program(
        settings,
        "adb",
        "platform-tools",
        "Install Android's platform tools (`brew install --cask android-platform-tools`, `apt "
        "install adb` or `winget install Google.PlatformTools`), or set ANDROID_HOME.",
    )


def emulator_program(settings: Settings) -> Program:
    return _sdk_program(
        settings, "emulator", "emulator", "Run `sdkmanager emulator`, or set ANDROID_HOME."
    )


def _sdk_program(settings: Settings, name: str, folder: str, install: str) -> Program:
    environ, home = settings.environ, settings.home
    chosen = [Path(environ[v]) for v in ("ANDROID_SDK_ROOT", "ANDROID_HOME") if environ.get(v)]
    usual = [home / "Library/Android/sdk", home / "Android/Sdk"]
    if local := environ.get("LOCALAPPDATA"):
        usual.insert(0, Path(local, "Android", "Sdk"))
    first, last = [sdk / folder for sdk in chosen], [sdk / folder for sdk in usual]
    return program(name, install, settings, first=first, last=last)


async def read_log(log: Path) -> str:
    """The end of a detached program's output."""

    def tail() -> str:
        try:
            return excerpt(decode(log.read_bytes()[-400:]), 400)
        except OSError:
            return ""

    return await offload(tail)


async def start_adb_server(host: Host, address: Address) -> None:
    """The server is shared with every other tool on the machine, so we never stop it."""
    adb = await offload(adb_program(host.settings).require)
    log = host.settings.state_dir / "logs" / "adb-start-server.log"
    # adb refuses to start a server that is named by its address, even the loopback one.
    env = {
        "ADB_SERVER_SOCKET": f"localfilesystem:{address.path}" if address.path else None,
        "ANDROID_ADB_SERVER_ADDRESS": None,
        "ANDROID_ADB_SERVER_PORT": str(address.port),
    }
    starter = await host.processes.start_detached([adb, "start-server"], log, env)
    try:
        async with asyncio.timeout(_SERVER_START_LIMIT_S):
            while starter.poll() is None:  # noqa: ASYNC110 - a detached process has no event
                await asyncio.sleep(0.02)
    except TimeoutError:
        pass
    finally:
        starter.kill()
    if starter.returncode != 0:
        raise UndeliveredError(
            Code.TOOLCHAIN_MISSING,
            f"`{adb} start-server` failed. {await read_log(log)}".strip(),
            "Run that command in a terminal to see why.",
        )
