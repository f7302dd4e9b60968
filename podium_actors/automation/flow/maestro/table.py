"""Every command of a flow, and what runs it. The table in docs/flows.md is made from this."""

import sys
from typing import NamedTuple

from podium_actors.automation.flow.maestro import (
    apps,
    capture,
    checks,
    control,
    entry,
    keys,
    mocking,
    touches,
)
from podium_actors.ui.select.maestro import Written


class Support(NamedTuple):
    model: type[Written] | None  # None where only the Maestro program has the command
    note: str = ""


_CLOUD = Support(None, "Uses Maestro's cloud")
_WORD_LIST = "From a short list"

COMMANDS = {
    "tapOn": Support(touches.TapOn, "Waits until the element is enabled and uncovered"),
    "doubleTapOn": Support(touches.DoubleTapOn),
    "longPressOn": Support(touches.LongPressOn, "Holds for 3 s"),
    "swipe": Support(touches.Swipe, "A direction takes Maestro's Android path on every device"),
    "scroll": Support(touches.Scroll),
    "scrollUntilVisible": Support(touches.ScrollUntilVisible, "Drags the largest scroll view"),
    "back": Support(keys.Back, "On iOS it does nothing, as in Maestro, and warns"),
    "pressKey": Support(keys.PressKey, "Remote and TV keys are for Android"),
    "hideKeyboard": Support(keys.HideKeyboard, "Sends nothing if there is no keyboard"),
    "inputText": Support(entry.InputText, "Any script. Warns if the field does not show the text"),
    "eraseText": Support(entry.EraseText, "Empties the field at once if the count covers its text"),
    "copyTextFrom": Support(entry.CopyTextFrom),
    "setClipboard": Support(entry.SetClipboard, "Sets the flow's copied text, as in Maestro"),
    "pasteText": Support(entry.PasteText),
    "inputRandomText": Support(entry.InputRandomText),
    "inputRandomNumber": Support(entry.InputRandomNumber),
    "inputRandomEmail": Support(entry.InputRandomEmail, "At example.com"),
    "inputRandomPersonName": Support(entry.InputRandomPersonName, _WORD_LIST),
    "inputRandomCityName": Support(entry.InputRandomCityName, _WORD_LIST),
    "inputRandomCountryName": Support(entry.InputRandomCountryName, _WORD_LIST),
    "inputRandomColorName": Support(entry.InputRandomColorName, _WORD_LIST),
    "assertVisible": Support(checks.AssertVisible, "What the keyboard covers is not visible"),
    "assertNotVisible": Support(checks.AssertNotVisible, "Fails if the screen cannot be read"),
    "assertTrue": Support(checks.AssertTrue),
    "extendedWaitUntil": Support(checks.ExtendedWaitUntil),
    "waitForAnimationToEnd": Support(checks.WaitForAnimationToEnd, "Warns if it never does"),
    "assertDarkMode": Support(apps.AssertDarkMode),
    "assertLightMode": Support(apps.AssertLightMode),
    "assertScreenshot": Support(None, "`screen_audit` compares with a baseline"),
    "assertWithAI": _CLOUD,
    "assertNoDefectsWithAI": _CLOUD,
    "extractTextWithAI": _CLOUD,
    "launchApp": Support(apps.LaunchApp, "With `arguments` it always restarts the app"),
    "stopApp": Support(apps.StopApp),
    "killApp": Support(apps.StopApp, "As `stopApp`, so Android keeps no saved instance state"),
    "clearState": Support(apps.ClearState),
    "clearKeychain": Support(apps.ClearKeychain, "Does nothing on Android"),
    "setPermissions": Support(apps.SetPermissions, "`inuse` and `limited` need Maestro"),
    "openLink": Support(apps.OpenLink, "`autoVerify` and `browser` need Maestro"),
    "openBrowser": Support(None),
    "setLocation": Support(apps.SetLocation),
    "travel": Support(apps.Travel, "A fix every second"),
    "setOrientation": Support(apps.SetOrientation),
    "addMedia": Support(apps.AddMedia),
    "setAirplaneMode": Support(apps.SetAirplaneMode),
    "toggleAirplaneMode": Support(apps.ToggleAirplaneMode),
    "setDarkMode": Support(apps.SetDarkMode),
    "toggleDarkMode": Support(apps.ToggleDarkMode),
    "takeScreenshot": Support(capture.TakeScreenshot),
    "startRecording": Support(capture.StartRecording, "Ends with the flow at the latest"),
    "stopRecording": Support(capture.StopRecording),
    "runFlow": Support(control.RunFlow),
    "repeat": Support(control.Repeat),
    "retry": Support(control.Retry, "At most 3 retries, as in Maestro"),
    "runScript": Support(control.RunScript, "`http` and `faker` need Maestro"),
    "evalScript": Support(checks.EvalScript, "As `runScript`"),
    "mock": Support(mocking.SetMock, "Ours alone: see [mocks](network.md#mocks)"),
    "clearMocks": Support(mocking.ClearMocks, "Ours alone"),
}


def render_table() -> str:
    rows = (
        f"| `{name}` | {'native' if support.model else 'Maestro program'} | {support.note} |"
        for name, support in COMMANDS.items()
    )
    return "\n".join(["| Command | Runs on | Notes |", "|---|---|---|", *rows]) + "\n"


if __name__ == "__main__":
    sys.stdout.write(render_table())
