"""The conditions that Chromium can emulate."""

import json

from podium_actors.devices.browser.tabs import Tabs
from podium_actors.devices.controls import About, Dial, Reading, Value
from podium_actors.errors import Code, UndeliveredError

# A condition's media feature, and the feature's value for each of the condition's.
_MEDIA: dict[str, tuple[str, dict[Value, str]]] = {
    "appearance": ("prefers-color-scheme", {"dark": "dark", "light": "light"}),
    "increaseContrast": ("prefers-contrast", {True: "more", False: "no-preference"}),
    "reduceMotion": ("prefers-reduced-motion", {True: "reduce", False: "no-preference"}),
    "reduceTransparency": (
        "prefers-reduced-transparency",
        {True: "reduce", False: "no-preference"},
    ),
}
# Those of the Android emulator: kbit/s down and up, and the middle of its range of delays in ms.
_SPEEDS = {"gprs": (57.6, 28.8), "edge": (473.6, 473.6), "umts": (384, 384), "lte": (173e3, 58e3)}
_DELAYS = {"none": 0, "gprs": 350, "edge": 240, "umts": 118, "lte": 0}
_NETWORK: dict[str, Value] = {"airplane": False, "networkSpeed": "full", "networkDelay": "none"}
_PERMISSIONS = {
    "camera": "camera",
    "microphone": "microphone",
    "location": "geolocation",
    "notifications": "notifications",
}
_SETTINGS = {"grant": "granted", "revoke": "denied", "reset": "prompt"}


def dials(tabs: Tabs) -> dict[str, Dial]:
    features: dict[str, str] = {}
    network = dict(_NETWORK)
    return {
        **{name: _Media(tabs, features, *how) for name, how in _MEDIA.items()},
        **{name: _Network(tabs, network, name) for name in network},
        "locale": _Locale(tabs),
        "permissions": _Permissions(tabs),
        "proxy": _Proxy(tabs),
    }


class _BrowserDial(Dial):
    name = Tabs.name

    def __init__(self, tabs: Tabs) -> None:
        self._tabs = tabs

    async def ready(self) -> None:
        await self._tabs.ready()


class _Media(_BrowserDial):
    def __init__(
        self, tabs: Tabs, features: dict[str, str], feature: str, values: dict[Value, str]
    ) -> None:
        super().__init__(tabs)
        self._features = features  # shared, since one command sets them all
        self._feature = feature
        self._values = values

    async def set(self, value: Value, about: About) -> None:  # noqa: ARG002 - the protocol's
        features = {**self._features, self._feature: self._values[value]}
        listed = [{"name": name, "value": chosen} for name, chosen in features.items()]
        await self._tabs.emulate("Emulation.setEmulatedMedia", {"features": listed})
        self._features.update(features)

    async def get(self, about: About) -> Reading:  # noqa: ARG002 - the protocol's
        on, off = self._values
        query = json.dumps(f"({self._feature}: {self._values[on]})")
        return Reading(
            on if await self._tabs.page.evaluate(f"matchMedia({query}).matches") else off
        )


class _Network(_BrowserDial):
    def __init__(self, tabs: Tabs, state: dict[str, Value], condition: str) -> None:
        super().__init__(tabs)
        self.usual = _NETWORK[condition]
        self._state = state  # shared, as above
        self._condition = condition

    async def set(self, value: Value, about: About) -> None:  # noqa: ARG002 - the protocol's
        state = {**self._state, self._condition: value}
        speeds = _SPEEDS.get(state["networkSpeed"])
        down, up = (kbits * 125 for kbits in speeds) if speeds else (-1.0, -1.0)
        await self._tabs.emulate("Network.enable")
        await self._tabs.emulate(
            "Network.emulateNetworkConditions",
            {
                "offline": state["airplane"],
                "latency": _DELAYS[state["networkDelay"]],
                "downloadThroughput": down,
                "uploadThroughput": up,
            },
        )
        self._state.update(state)


class _Locale(_BrowserDial):
    usual = "system"

    async def set(self, value: Value, about: About) -> None:  # noqa: ARG002 - the protocol's
        chosen = value != "system"
        await self._tabs.emulate("Emulation.setLocaleOverride", {"locale": value} if chosen else {})
        agent = self._tabs.user_agent() | ({"acceptLanguage": value} if chosen else {})
        await self._tabs.emulate("Emulation.setUserAgentOverride", agent)


class _Permissions(_BrowserDial):
    """For every site."""

    usual = "reset"

    async def set(self, value: Value, about: About) -> None:
        if about.item != "all" and about.item not in _PERMISSIONS:
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"A browser has no permission {about.item}.",
                f"Use all, {', '.join(_PERMISSIONS)}.",
            )
        for ours, theirs in _PERMISSIONS.items():
            if about.item in ("all", ours):
                await self._tabs.permit(theirs, _SETTINGS[value])


class _Proxy(_BrowserDial):
    """A running browser takes a proxy only for a new private context, which ends with our link."""

    def __init__(self, tabs: Tabs) -> None:
        super().__init__(tabs)
        self._address = "none"

    async def get(self, about: About) -> Reading:  # noqa: ARG002 - the protocol's
        return Reading(self._address)

    async def set(self, value: Value, about: About) -> None:  # noqa: ARG002 - the protocol's
        await self._tabs.leave_context()
        self._address = "none"
        if value != "none":
            await self._tabs.enter_context({"proxyServer": value, "proxyBypassList": "<-loopback>"})
            self._address = value
        # A proxy on this machine checks the real certificates, and shows its own.
        local = value.startswith(("127.0.0.1:", "localhost:"))
        await self._tabs.emulate("Security.setIgnoreCertificateErrors", {"ignore": local})
