"""The conditions that Android keeps for each app."""

import re

from podium_actors.devices.android.dials import ShellDial
from podium_actors.devices.controls import About, Reading, Value
from podium_actors.errors import Code, UndeliveredError, partly_delivered
from podium_actors.formats.android import state as android_state

_NOT_REQUESTED = "not requested"


class AppLocale(ShellDial):
    per_app = True

    async def get(self, about: About) -> Reading | None:
        await self.need(33, "13", "set an app's locale")
        await self._require(about.app)
        output = await self.run("cmd", "locale", "get-app-locales", about.app)
        tags = re.search(r"are \[(.*)\]", output)
        return tags and Reading(tags[1].replace("_", "-") or "system")

    async def set(self, value: Value, about: About) -> None:
        tags = "" if value == "system" else value
        await self.run("cmd", "locale", "set-app-locales", about.app, "--locales", tags)

    def agrees(self, wanted: Value, found: Value) -> bool:
        return str(wanted).lower() == str(found).lower()


class Permissions(ShellDial):
    per_app = True

    async def get(self, about: About) -> Reading:
        granted = await self._granted(about)
        states = {"grant" if each else "revoke" for each in granted.values()} or {_NOT_REQUESTED}
        return Reading(states.pop() if len(states) == 1 else "some", granted)

    async def set(self, value: Value, about: About) -> None:
        granted = await self._granted(about)
        if not granted and value == "grant" and about.item != "all":
            raise UndeliveredError(
                Code.INVALID_ARGUMENT,
                f"{about.app} asks for no run-time permission {about.item}.",
                "Declare it in the app's manifest. Other kinds are granted at install.",
            )
        await self._change(about.app, granted, dict.fromkeys(granted, value == "grant"))
        if value == "reset" and await self.api() >= 33:  # so that the app may ask again
            for name in granted:
                await self.run(
                    "pm", "clear-permission-flags", about.app, name, "user-set", "user-fixed"
                )

    async def put_back(self, before: Reading, about: About) -> None:
        await self._change(about.app, await self._granted(about), before.exact)

    def agrees(self, wanted: Value, found: Value) -> bool:
        return found in (_NOT_REQUESTED, "revoke" if wanted == "reset" else wanted)

    async def _change(self, app: str, now: dict[str, bool], wanted: dict[str, bool]) -> None:
        """Only what differs: revoking ends the app's process."""
        with partly_delivered():
            for name, grant in wanted.items():
                if now.get(name, grant) != grant:
                    await self.run("pm", "grant" if grant else "revoke", app, name)

    async def _granted(self, about: About) -> dict[str, bool]:
        names = android_state.permission_names(about.item)
        if names is None and about.item != "all":
            raise UndeliveredError(
                Code.UNSUPPORTED,
                f"Android has no permission {about.item}.",
                f"Use all, {', '.join(android_state.GROUPS)}, or a name such as CAMERA.",
            )
        await self.need(23, "6", "change permissions")
        await self._require(about.app)
        report = (await self._adb.shell("dumpsys", "package", about.app)).stdout
        granted = android_state.runtime_permissions(report, await self.api())
        return {name: state for name, state in granted.items() if names is None or name in names}
