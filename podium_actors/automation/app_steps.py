"""Starting, stopping and asking after an app, and opening a link, as steps."""

from typing import Annotated, Literal

from pydantic import Field

from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.app_control import open_url, terminate
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.reports import Report
from podium_actors.automation.steps import Url
from podium_actors.automation.trail import trail_of
from podium_actors.automation.witness import Deed, doing
from podium_actors.devices.device import Operator

BundleId = Annotated[str, Field(min_length=1, max_length=255)]


class Handled(Report):
    backend: str


class LaunchStep(OwnStep):
    action: Literal["launch"] = "launch"
    bundle_id: BundleId
    restart: bool = False

    async def perform(self, operator: Operator, _: Surroundings) -> Handled:
        apps = operator.driver.apps
        with doing(operator, Deed("restart" if self.restart else "launch", subject=self.bundle_id)):
            if self.restart:
                await operator.write(apps, lambda b: b.terminate(self.bundle_id))
            launch = operator.write(apps, lambda b: b.launch(self.bundle_id))
            served = await trail_of(operator).launching(self.bundle_id, launch)
        return Handled(backend=served.backend)


class StopStep(OwnStep):
    action: Literal["terminate"] = "terminate"
    bundle_id: BundleId

    async def perform(self, operator: Operator, _: Surroundings) -> Handled:
        return Handled(backend=(await terminate(operator, self.bundle_id)).backend)


class AppState(Report):
    bundle_id: str
    installed: bool
    running: bool


class AppStateStep(OwnStep):
    action: Literal["appState"] = "appState"
    bundle_id: BundleId

    async def perform(self, operator: Operator, _: Surroundings) -> AppState:
        app = self.bundle_id
        state = (await operator.read(operator.driver.apps, lambda b: b.app_state(app))).value
        return AppState(bundle_id=app, installed=state.installed, running=state.running)


class OpenUrlStep(OwnStep):
    action: Literal["openUrl"] = "openUrl"
    url: Url

    async def perform(self, operator: Operator, _: Surroundings) -> Handled:
        return Handled(backend=(await open_url(operator, self.url)).backend)
