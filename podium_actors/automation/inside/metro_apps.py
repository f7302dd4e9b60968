"""The React Native app that a call has chosen: listening to it, and asking it for a value."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from podium_actors.automation.inside.metro_targets import find_apps, only
from podium_actors.bridges.metro import NoAppError, local_origin
from podium_actors.bridges.metro_evaluate import evaluate
from podium_actors.bridges.metro_link import Attachment, Heard, Listen, MetroLinks
from podium_actors.devices.directory import Directory
from podium_actors.errors import Code, PodiumError, UndeliveredError, outcome_unknown
from podium_actors.runtime.deadline import Deadline


class Wish(NamedTuple):
    port: int
    udid: str | None


@dataclass(frozen=True)
class ChosenApp:
    attachment: Attachment
    name: str | None = None
    warnings: list[str] = field(default_factory=list)
    gone: NoAppError | None = None  # then this is the app that the same wish found before

    async def sample(
        self, seconds: float, deadline: Deadline, *, of_network: bool = False
    ) -> Heard:
        """An app that is gone or stuck still has a past to show, but never an empty one."""
        heard = self.attachment.heard
        try:
            await self._listen(deadline)
            if of_network and heard.network_refusal:
                raise PodiumError(  # noqa: TRY301 - its earlier requests are shown all the same
                    Code.UNSUPPORTED,
                    f"This app does not report its requests: {heard.network_refusal.reason}.",
                    "Use React Native 0.83 or later, with a single React host.",
                )
            connections = heard.connections
            await deadline.nap(seconds)
            await self._listen(deadline)
            if heard.connections != connections:
                self.warnings.append("The app restarted meanwhile, so some entries may be missing.")
        except PodiumError as error:
            if not (heard.traffic.mark if of_network else heard.lines):
                raise
            self.warnings.append(f"Later entries are missing. {error.message} {error.remediation}")
        return heard

    async def evaluate(
        self, expression: str, limit_s: float, deadline: Deadline, *, may_write: bool
    ) -> Any:  # noqa: ANN401 - any JSON
        await self._listen(deadline)
        try:
            return await evaluate(self.attachment.link, expression, Deadline.after(limit_s))
        except PodiumError as error:
            lost = error.code in (Code.TIMEOUT, Code.LINK_LOST)
            if lost and may_write and not isinstance(error, UndeliveredError):
                raise outcome_unknown(error.message) from error
            raise

    async def _listen(self, deadline: Deadline) -> None:
        if self.gone:
            raise self.gone
        await self.attachment.link.ask(Listen(), deadline)


async def choose_app(
    links: MetroLinks, directory: Directory, wish: Wish, deadline: Deadline, *, may_write: bool
) -> ChosenApp:
    origin, warnings = local_origin(wish.port), []
    try:
        apps = await find_apps(origin, directory, deadline, udid=wish.udid)
    except NoAppError as error:
        if last := links.last_chosen(wish):  # its last lines may say why it is gone
            return ChosenApp(last, gone=error)
        raise
    if len(apps) > 1 and not (may_write or wish.udid):
        warnings = [f"This is the first of {len(apps)} apps: choose with udid or its URL."]
        del apps[1:]
    return ChosenApp(await links.to(only(apps).endpoint(origin), wish), apps[0].name, warnings)
