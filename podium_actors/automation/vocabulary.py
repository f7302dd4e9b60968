"""Every kind of step that a caller may send. An area adds its `OwnStep` to this union."""

from typing import Annotated

from pydantic import Field

from podium_actors.automation.app_steps import AppStateStep, LaunchStep, OpenUrlStep, StopStep
from podium_actors.automation.basic_steps import BasicStep
from podium_actors.automation.conditions.happenings import EventStep, SetStep
from podium_actors.automation.network.steps import ClearMocksStep, MockStep
from podium_actors.automation.setup_steps import AlertStep, InstallStep

AnyStep = Annotated[
    BasicStep
    | LaunchStep
    | StopStep
    | AppStateStep
    | OpenUrlStep
    | SetStep
    | EventStep
    | MockStep
    | ClearMocksStep
    | InstallStep
    | AlertStep,
    Field(discriminator="action"),
]
