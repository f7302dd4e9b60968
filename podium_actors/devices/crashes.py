"""Where a device's crashes are: in this machine's files, or on the device."""

from podium_actors.devices.capabilities import CrashRecords
from podium_actors.devices.crash_files import CrashFiles
from podium_actors.devices.device import Observer
from podium_actors.devices.directory import Directory
from podium_actors.devices.ios.inventory import SIMULATOR
from podium_actors.errors import PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.runtime.threads import offload
from podium_actors.settings import Settings


async def find_crashes(
    udid: str | None, directory: Directory, settings: Settings, deadline: Deadline
) -> CrashRecords:
    """With no udid: every report on this machine, and those of the default device."""
    files = CrashFiles(settings.home)
    bare = directory.bare(udid) if udid else None
    found = await offload(lambda: files.scan(bare), owner="crash files")
    if bare is None:
        if not settings.default_udid:
            return found
        try:
            more = await _on_device(settings.default_udid, directory, deadline)
        except PodiumError as error:
            more = CrashRecords([], [f"{settings.default_udid} was left out. {error.message}"])
        return CrashRecords(found.records + more.records, found.gaps + more.gaps)
    # A simulator's reports need neither Xcode nor the simulator to be running.
    has_folder = await offload(lambda: files.has_simulator(bare), owner="crash files")
    if has_folder or found.records:
        return found
    _, info = await directory.locate(bare, deadline)
    return found if info.platform == SIMULATOR else await _on_device(bare, directory, deadline)


async def _on_device(udid: str, directory: Directory, deadline: Deadline) -> CrashRecords:
    observer = Observer(await directory.get(udid, deadline), deadline)
    return (await observer.read(observer.driver.crashes, lambda b: b.crashes())).value
