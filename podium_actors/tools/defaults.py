"""The device and the app of a call that names none."""

from collections.abc import Mapping
from typing import Any

from podium_actors.automation.confinement import confine_path
from podium_actors.automation.saved.project import load_project
from podium_actors.settings import Settings
from podium_actors.tools.declaration import OnDevice, Tool

# Not app_uninstall: what is deleted must be named.
_ON_THE_PROJECTS_APP = ("app_launch", "app_terminate", "export_flow")


async def with_defaults(
    tool: Tool, given: Mapping[str, Any], settings: Settings
) -> Mapping[str, Any]:
    """The call's `project` comes first, then ANDROID_SERIAL, then the server's own project."""
    named = given.get("project") if "project" in tool.arguments.model_fields else None
    named = named if isinstance(named, str) else None
    lacks_device = issubclass(tool.arguments, OnDevice) and not given.get("udid")
    lacks_app = tool.name in _ON_THE_PROJECTS_APP and given.get("bundleId") is None
    udid, app = settings.default_udid, None
    if lacks_app or (lacks_device and (named or not udid)):
        if named:
            await confine_path(named, settings)
        config = (await load_project(settings, named)).config
        udid, app = (config.udid or udid) if named else (udid or config.udid), config.app_id
    found = {"udid": lacks_device and udid, "bundleId": lacks_app and app}
    return {**given, **{key: value for key, value in found.items() if value}}


def may_be_left_out(tool: str, settings: Settings) -> set[str]:
    """For the listing, which reads no file, and so hopes that the project has them."""
    a_project = any(map(settings.environ.get, ("DEVICETOOLS_CONFIG", "DEVICETOOLS_PROJECT")))
    device = a_project or settings.default_udid
    app = a_project and tool in _ON_THE_PROJECTS_APP
    return ({"udid"} if device else set()) | ({"bundleId"} if app else set())
