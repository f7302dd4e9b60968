"""Installing an app and answering a prompt, as steps."""

from typing import Literal

from pydantic import Field

from podium_actors.automation.acting.alerts import answer_alert
from podium_actors.automation.acting.effects import Surroundings
from podium_actors.automation.app_control import launch
from podium_actors.automation.app_steps import BundleId
from podium_actors.automation.batch import OwnStep
from podium_actors.automation.reports import Report
from podium_actors.automation.steps import MAX_TIMEOUT_MS, Action, InputFile, Pattern, Timed
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError
from podium_actors.runtime.files import user_path
from podium_actors.runtime.host import Host

MAX_OUTPUT = 1_000  # of what a device's program said


class Installing(Timed):
    path: InputFile = Field(min_length=1)
    launch: bool = False
    timeout_ms: int | None = Field(None, ge=100, le=MAX_TIMEOUT_MS)

    def time_limit_s(self, default_s: float) -> float:
        return self.timeout_ms / 1000 if self.timeout_ms else default_s


class Installation(Report):
    stdout: str
    bundle_id: str | None = None
    version: str | None = None
    build: str | None = None
    signed: bool | None = None
    team: str | None = None
    launched: bool | None = None


async def install(
    operator: Operator, wish: Installing, host: Host, app_id: str | None = None
) -> Installation:
    """`app_id` is launched where the file does not tell its own."""
    path, app, describing = user_path(wish.path), None, operator.driver.controls.describing
    if describing.in_order:
        app = (await operator.read(describing, lambda b: b.describe(path))).value
    served = await operator.write(operator.driver.apps, lambda b: b.install(path), abortable=True)
    done = Installation(stdout=served.value[:MAX_OUTPUT])
    if app:
        done.bundle_id, done.version, done.build = app.bundle_id, app.version, app.build
        done.signed, done.team = app.signed, app.team
    if wish.launch:
        if not (app_id := done.bundle_id or app_id):
            raise PodiumError(
                Code.UNVERIFIABLE,
                f"{path.name} was installed, but does not tell its id, so it was not launched.",
                "Take the bundleId from app_list, and call app_launch.",
            )
        await launch(operator, app_id, host)
        done.launched = True
    return done


class InstallStep(Installing, OwnStep):
    action: Literal["install"] = "install"
    bundle_id: BundleId | None = None

    async def perform(self, operator: Operator, around: Surroundings) -> Installation:
        return await install(operator, self, around.host, self.bundle_id)


class Answered(Report):
    pressed: str
    backend: str


class AlertStep(Action, OwnStep):
    action: Literal["alert"] = "alert"
    accept: bool = True
    button: Pattern | None = None

    async def perform(self, operator: Operator, _: Surroundings) -> Answered:
        _alert, button, _before, backend = await answer_alert(
            operator, self.button, self.patience_s, accept=self.accept
        )
        return Answered(pressed=button.label[:80], backend=backend)
