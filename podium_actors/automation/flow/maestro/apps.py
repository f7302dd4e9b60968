"""Maestro's commands on apps, links and the device's conditions."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from podium_actors.automation import app_control
from podium_actors.automation.app_steps import LaunchStep, OpenUrlStep, StopStep
from podium_actors.automation.batch import FATAL
from podium_actors.automation.conditions import placing
from podium_actors.automation.conditions import setting as conditions
from podium_actors.automation.conditions.forms import Conditions, Permission
from podium_actors.automation.flow.maestro.command import AnyCase, Command, Noted, is_on
from podium_actors.automation.flow.stage import SCRIPT, Stage
from podium_actors.automation.reports import Report
from podium_actors.automation.steps import MAX_URL, InputFile, Url
from podium_actors.devices.capabilities import Orientation
from podium_actors.devices.controls import LaunchOptions
from podium_actors.devices.device import Operator
from podium_actors.errors import Code, PodiumError


def _only_off(on: bool) -> bool:  # noqa: FBT001 - a validator
    if on:
        raise ValueError("needs the Maestro program, so it cannot come from a variable")
    return on


Latitude = Annotated[float, Field(ge=-90, le=90)]
Longitude = Annotated[float, Field(ge=-180, le=180)]
Answer = Literal["allow", "deny", "unset", "always", "inuse", "never", "limited"]
Permissions = dict[str, Annotated[Answer, AnyCase]]
Off = Annotated[bool, AfterValidator(_only_off)]

_ANSWERS: dict[Answer, Permission] = {
    "allow": "grant",
    "always": "grant",
    "deny": "revoke",
    "never": "revoke",
    "unset": "reset",
}


async def _permit(operator: Operator, stage: Stage, app_id: str, given: Permissions) -> None:
    if partial := [answer for answer in given.values() if answer not in _ANSWERS]:
        raise PodiumError(
            Code.UNSUPPORTED,
            f"The permission value {partial[0]} needs the Maestro program.",
            "Write it in the flow instead of in a variable.",
        )
    # What is named overrules `all`, wherever that stands.
    ordered = sorted(given, key=lambda name: name != "all")
    wanted = {name: _ANSWERS[given[name]] for name in ordered}
    if wanted:
        await app_control.set_permissions(operator, app_id, wanted, stage.host)


async def _permit_all(operator: Operator, stage: Stage, app_id: str, answer: Answer) -> Noted:
    """What Maestro does unasked must not fail a flow on a device that cannot do it."""
    try:
        await _permit(operator, stage, app_id, {"all": answer})
    except PodiumError as error:
        if error.code in FATAL:
            raise
        if error.code is not Code.UNSUPPORTED:
            return Noted(warning=f"Permissions were left as they were: {error.message}")
    return Noted()


class _OnApp(Command):
    short = "appId"
    on_app = True

    app_id: str = Field(min_length=1, max_length=MAX_URL)  # a web flow's is its address


class _WithPermissions(_OnApp):
    @classmethod
    def lacks(cls, given: Mapping[str, Any]) -> Iterator[str]:
        answers = given.get("permissions")
        for answer in answers.values() if isinstance(answers, dict) else ():
            if str(answer).lower() in ("inuse", "limited"):
                yield f"the permission value {answer}"


class LaunchApp(_WithPermissions):
    clear_state: bool = False
    clear_keychain: bool = False
    stop_app: bool = True
    permissions: Permissions | None = None
    arguments: dict[str, bool | int | float | str] = Field(default_factory=dict)

    @classmethod
    def lacks(cls, given: Mapping[str, Any]) -> Iterator[str]:
        yield from super().lacks(given)
        arguments = given.get("arguments")
        if isinstance(arguments, dict) and any(map(SCRIPT.search, arguments)):
            yield "a variable in an argument's name"

    async def run(self, operator: Operator, stage: Stage) -> Report:
        if self.clear_keychain:
            await ClearKeychain().run(operator, stage)
        if self.clear_state:
            await app_control.clear_state(operator, self.app_id, stage.host)
        report = Noted()
        if self.permissions is None:
            report = await _permit_all(operator, stage, self.app_id, "allow")
        else:
            await _permit(operator, stage, self.app_id, self.permissions)
        if self.arguments:
            options = LaunchOptions(extras=self.arguments)
            await app_control.launch(operator, self.app_id, stage.host, options)
        else:
            launch = LaunchStep.model_construct(bundle_id=self.app_id, restart=self.stop_app)
            await launch.perform(operator, stage)
        return report


class StopApp(_OnApp):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        return await StopStep.model_construct(bundle_id=self.app_id).perform(operator, stage)


class ClearState(_OnApp):
    async def run(self, operator: Operator, stage: Stage) -> Report:
        await app_control.clear_state(operator, self.app_id, stage.host)
        return await _permit_all(operator, stage, self.app_id, "unset")


class ClearKeychain(Command):
    acts = False

    async def run(self, operator: Operator, stage: Stage) -> None:
        if stage.platform == "ios":  # the others have none
            await app_control.reset_keychain(operator)


class SetPermissions(_WithPermissions):
    permissions: Permissions

    async def run(self, operator: Operator, stage: Stage) -> None:
        await _permit(operator, stage, self.app_id, self.permissions)


class OpenLink(Command):
    short = "link"

    link: Url
    auto_verify: Off = False
    browser: Off = False

    @classmethod
    def lacks(cls, given: Mapping[str, Any]) -> Iterator[str]:
        return (key for key in ("autoVerify", "browser") if is_on(given.get(key)))

    async def run(self, operator: Operator, stage: Stage) -> Report:
        return await OpenUrlStep(url=self.link).perform(operator, stage)


class SetLocation(Command):
    latitude: Latitude
    longitude: Longitude

    async def run(self, operator: Operator, stage: Stage) -> None:
        place = self.latitude, self.longitude
        async with placing.moving(operator, stage.host):
            await operator.write(operator.driver.location, lambda b: b.set_location(*place))


def _pair(point: object) -> object:
    if not (isinstance(point, str) and point.count(",") == 1):
        raise ValueError('should be "latitude, longitude"')
    return [part.strip() for part in point.split(",")]


class Travel(Command):
    points: list[Annotated[tuple[Latitude, Longitude], BeforeValidator(_pair)]]
    speed: float = Field(4.0, gt=0)

    @property
    def waits_s(self) -> float:
        return 2 * app_control.travel_s(self.points, self.speed)  # each fix takes time too

    async def run(self, operator: Operator, stage: Stage) -> None:
        if self.points:
            async with placing.moving(operator, stage.host):
                await app_control.travel(operator, self.points, self.speed)


def _orientation(name: object) -> object:
    known = {orientation.replace("_", ""): orientation for orientation in Orientation}
    return known.get(re.sub(r"[\s_-]", "", name).upper(), name) if isinstance(name, str) else name


class SetOrientation(Command):
    short = "orientation"

    orientation: Annotated[Orientation, BeforeValidator(_orientation)]

    async def run(self, operator: Operator, stage: Stage) -> None:
        await placing.turn(operator, self.orientation, stage.host)


class AddMedia(Command):
    short = "files"

    files: list[InputFile] = Field(min_length=1)

    async def run(self, operator: Operator, stage: Stage) -> None:
        await app_control.add_media(operator, self.files, stage.host)


class SetAirplaneMode(Command):
    short = "value"
    condition: ClassVar[str] = "airplane"
    states: ClassVar[tuple[object, object]] = (False, True)

    value: Annotated[Literal["enabled", "disabled"], AnyCase]

    async def run(self, operator: Operator, stage: Stage) -> None:
        wanted = Conditions.model_validate({self.condition: self.states[self.value == "enabled"]})
        await conditions.apply(operator, wanted, stage.host)


class SetDarkMode(SetAirplaneMode):
    condition = "appearance"
    states = ("light", "dark")


class ToggleAirplaneMode(Command):
    condition: ClassVar[str] = "airplane"

    async def run(self, operator: Operator, stage: Stage) -> None:
        await app_control.toggle(operator, self.condition, stage.host)


class ToggleDarkMode(ToggleAirplaneMode):
    condition = "appearance"


class AssertDarkMode(Command):
    acts = False
    wanted: ClassVar[str] = "dark"

    async def run(self, operator: Operator, _: Stage) -> None:
        if (found := await app_control.current(operator, "appearance")) != self.wanted:
            raise PodiumError(
                Code.ASSERTION_FAILED if found else Code.UNVERIFIABLE,
                f"The appearance is {found or 'not known'}, and should be {self.wanted}.",
                "Set it first with setDarkMode.",
            )


class AssertLightMode(AssertDarkMode):
    wanted = "light"
