"""Mocks as steps. They end with their batch or flow, unless they are `standing`."""

from typing import Literal

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.network.forms import Mock
from podium_actors.automation.reports import Report
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError


class Mocked(Report):
    mock_id: str


class Cleared(Report):
    removed: int


class MockStep(OwnStep):
    action: Literal["mock"] = "mock"
    mock: Mock
    standing: bool = False

    async def perform(self, operator: Operator, around: Surroundings) -> Mocked:
        network, udid = around.network, operator.device.id
        if self.standing:
            return Mocked(mock_id=await network.add_mock(operator, self.mock))
        # Held past a `clearMocks`, since a change of proxy costs a browser its page.
        proxy = await network.hold(operator, holder := object())
        operator.leftovers.push_async_callback(network.release, proxy, holder, operator)
        name = await network.add_mock(operator, self.mock, scope="flow")
        own = [armed for armed in network.mocks(udid) if armed.id == name]
        operator.leftovers.push_async_callback(network.clear, own, operator)
        return Mocked(mock_id=name)


class ClearMocksStep(OwnStep):
    """One by its id, or all that steps have set."""

    action: Literal["clearMocks"] = "clearMocks"
    mock_id: str | None = None

    async def perform(self, operator: Operator, around: Surroundings) -> Cleared:
        doomed = [
            armed
            for armed in around.network.mocks(operator.device.id)
            if (armed.id == self.mock_id if self.mock_id else armed.scope == "flow")
        ]
        if self.mock_id and not doomed:
            raise PodiumError(Code.NOT_FOUND, "No mock has that id.", "See network_mock's list.")
        if problems := await around.network.clear(doomed, operator):
            raise PodiumError(Code.COMMAND_FAILED, problems[0], "See server_status.")
        return Cleared(removed=len(doomed))
