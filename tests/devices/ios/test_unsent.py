"""A write that runs out of time in its first read has sent nothing, and says so."""

import pytest

from podium_actors.devices.capabilities import Orientation
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.deadline import Deadline
from podium_actors.ui.fields import inputs


@pytest.mark.parametrize("key", ["back", "hide"])
async def test_a_key_that_needs_a_read(either, simulator, key):
    await either.ok("tap_on", id="search")
    simulator.faults.slow_idb_tree = simulator.faults.slow_source = 100
    assert (await either.error("press_key", key=key, timeoutMs=200))["code"] == "TIMEOUT"
    assert either.hits == ["search"]


async def test_a_turn_and_the_probe_before_clearing(idb, simulator):
    simulator.set_field("search", "old")
    await idb.ok("tap_on", id="search")
    device = await idb.server.services.directory.get(simulator.id, Deadline.after(30))
    async with device.operate("test", Deadline.after(30)) as operator:
        (field,) = inputs(await operator.screen())
        await operator.write(device.driver.keys, lambda b: b.press("tab"))  # it forgets the read
        simulator.device.responsive.clear()
        for backends, work in (
            (device.driver.rotation, lambda b: b.rotate(Orientation.LANDSCAPE_LEFT)),
            (device.driver.typing, lambda b: b.type_text("new", field)),
        ):
            with pytest.raises(PodiumError) as raised:
                await operator.until(Deadline.after(0.2)).write(backends, work)
            assert raised.value.code is Code.TIMEOUT
    assert (simulator.device.handset.rotation, simulator.app.fields["search"]) == (0, "old")
