import pytest

from tests.devices.rigs import MAIN_RIGS, driven


@pytest.fixture(params=MAIN_RIGS, ids=lambda rig: rig.name)
async def phone(request, tmp_path):
    async with driven(request.param, tmp_path / "state") as device:
        yield device
