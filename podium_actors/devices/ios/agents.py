"""Which device each WebDriverAgent that the user runs belongs to. It cannot say so itself."""

from collections.abc import Sequence

from podium_actors.devices.sources import DeviceInfo
from podium_actors.errors import Code, PodiumError
from podium_actors.settings import Settings, wda_server

UNNAMED = "wda-url"  # the id of whatever PODIUM_WDA_URL reaches


class Agents:
    def __init__(self, settings: Settings) -> None:
        self.named = list(settings.wda_urls)
        self._urls = {udid.upper(): url for udid, url in settings.wda_urls.items()}
        taken = {wda_server(url) for url in self._urls.values()}
        url = settings.wda_url
        self._unnamed = url if url and wda_server(url) not in taken else None
        self._claimant: str | None = None
        if self._unnamed:
            self._urls[UNNAMED.upper()] = self._unnamed

    @property
    def has_unnamed(self) -> bool:
        return self._unnamed is not None

    @property
    def unnamed_id(self) -> str:
        return self._claimant or UNNAMED

    def url_of(self, udid: str) -> str | None:
        return self._urls.get(udid.upper())

    def spelled(self, udid: str) -> str:
        """One spelling for one device, whatever the caller's case."""
        known = filter(None, [*self.named, self._claimant])
        return next((name for name in known if name.upper() == udid.upper()), udid)

    def also_known_as(self, alias: str, udid: str) -> None:
        """A phone has two ids, and the setting may use either."""
        if url := self.url_of(alias):
            self._urls[udid.upper()] = url

    def claim(self, udid: str, phones: Sequence[DeviceInfo]) -> None:
        """Gives PODIUM_WDA_URL to a phone, for good, if it cannot be some other phone's."""
        if self._unnamed is None or self.url_of(udid):
            return
        rivals = {p.udid for p in phones if p.remedy is None and not self.url_of(p.udid)} - {udid}
        if self._claimant or rivals:
            raise PodiumError(
                Code.DEVICE_UNAVAILABLE,
                f"PODIUM_WDA_URL does not say which phone it reaches, and it may be "
                f"{self._claimant or min(rivals)} rather than {udid}.",
                "Set PODIUM_WDA_URLS=UDID=URL,UDID=URL in its place.",
            )
        self._claimant, self._urls[udid.upper()] = udid, self._unnamed
