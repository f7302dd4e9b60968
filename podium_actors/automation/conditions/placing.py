"""Turning a device and moving it, on record for `restore`."""

from contextlib import AbstractAsyncContextManager, nullcontext

from podium_actors.automation.conditions.setting import ORIENTATION, on_record, rotate
from podium_actors.devices.capabilities import Orientation
from podium_actors.devices.controls import Reading
from podium_actors.devices.device import Operator
from podium_actors.runtime.host import Host


async def turn(operator: Operator, orientation: Orientation, host: Host) -> str:
    """Gives the backend's name."""
    if "autoRotate" in operator.driver.controls.dials:  # turning locks it; it holds the angle too
        record = on_record(operator, host, "autoRotate", value=False)
    else:
        metrics = (await operator.metrics()).value
        wide = metrics.width > metrics.height
        was = metrics.orientation or (Orientation.LANDSCAPE_LEFT if wide else Orientation.PORTRAIT)
        record = on_record(operator, host, ORIENTATION, orientation.value, Reading(was.value))
    async with record:
        return await rotate(operator, orientation)


def moving(operator: Operator, host: Host) -> AbstractAsyncContextManager[None]:
    """Around setting a location, which clearing the route ends. Without routes, nothing can."""
    if "route" not in operator.driver.controls.dials:
        return nullcontext()
    return on_record(operator, host, "route", {"points": []})
