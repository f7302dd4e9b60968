"""device-devtools' `settings`, `permission` and `app install`, as steps."""

import json

import pytest

from podium_actors.sandbox import make_apk
from tests.automation.runs.conftest import COUNT, write_flows
from tests.harness import APP

CAMERA = APP, "android.permission.CAMERA"


@pytest.mark.parametrize(
    "steps",
    [
        [{"settings": {"appearance": "dark", "font_scale": 2}}],
        [{"settings": "appearance", "value": "dark"}, {"settings": {"fontScale": 2}}],
    ],
)
async def test_settings(android, steps):
    await android.ok("run_steps", steps=steps)
    state = android.device.device
    assert (state.conditions.night, float(state.settings["system"]["font_scale"])) == ("yes", 2)


async def test_a_permission_is_that_of_the_projects_app(android, project):
    (project / "config.json").write_text(json.dumps({"app": {"package": APP}}))
    granted, leave = android.device.device.conditions.granted, {"key": "home"}
    call = {"project": str(project)}
    await android.ok("run_steps", steps=[leave, {"permission": "grant", "name": "camera"}], **call)
    assert granted == {CAMERA}
    await android.ok("run_steps", steps=[{"permission": {"camera": "deny"}}], **call)
    assert granted == set()


@pytest.mark.parametrize(("answer", "allowed"), [("accept", True), ("deny", False)])
async def test_a_prompt_is_answered(android, answer, allowed):
    android.device.show_permission_dialog()
    await android.ok("run_steps", steps=[{"permission": answer}, COUNT])
    assert (["deny" not in android.hits[0]], android.hits[1:]) == ([allowed], ["count"])


async def test_a_build_is_installed_from_the_project_and_within_the_root(android, serve, project):
    for folder in (project, project.parent):
        (folder / "app.apk").write_bytes(make_apk("com.other"))
    write_flows(project / "flows", new=[{"app": "install", "path": "{{ apk }}", "launch": True}])
    (project / "config.json").write_text(json.dumps({"app": {"package": "com.other"}}))
    confined = (await serve(PODIUM_PATH_ROOT=str(project))).on(android.device)
    call = {"name": "new", "project": str(project)}
    error = await confined.error("run_flow", env={"apk": "../app.apk"}, **call)
    assert "outside the allowed folder" in error["message"]
    assert "com.other" not in android.device.packages
    await confined.ok("run_flow", env={"apk": "app.apk"}, **call)
    assert android.device.foreground == "com.other"


@pytest.mark.parametrize(
    ("step", "words"),
    [
        ({"settings": "dark"}, "settings takes conditions"),
        ({"settings": {"colour": "dark"}}, "colour is not an option"),
        ({"permission": "grant"}, "with a name"),
        ({"permission": "maybe", "name": "camera"}, "should be 'grant'"),
        ({"app": "install"}, "path is required"),
        ({"app": "uninstall"}, "app takes"),
    ],
)
async def test_a_mistake_is_told_before_the_first_touch(android, step, words):
    assert words in (await android.error("run_steps", steps=[COUNT, step]))["message"]
    assert android.hits == []
