"""Mocks in a YAML flow. These commands are ours, and Maestro does not have them."""

from podium_actors.automation.flow.maestro.command import Command
from podium_actors.automation.flow.stage import Stage
from podium_actors.automation.network.forms import Mock
from podium_actors.automation.network.steps import ClearMocksStep, MockStep
from podium_actors.automation.reports import Report
from podium_actors.devices.device import Operator


class SetMock(Mock, Command):
    model_config = Command.model_config
    ours = True

    standing: bool = False

    async def run(self, operator: Operator, stage: Stage) -> Report:
        mock = Mock.model_construct(**{name: getattr(self, name) for name in Mock.model_fields})
        return await MockStep(mock=mock, standing=self.standing).perform(operator, stage)


class ClearMocks(Command):
    short = "id"
    acts = False
    ours = True

    id: str | None = None

    async def run(self, operator: Operator, stage: Stage) -> Report:
        return await ClearMocksStep.model_construct(mock_id=self.id).perform(operator, stage)
