"""What `dumpsys` says about windows and displays, across API levels."""

import re

import msgspec

_WINDOW_HEAD = re.compile(r"^\s*Window #\d+ Window\{\w+ (?:u\d+ )?(.*)\}:", re.MULTILINE)
_FOCUS = re.compile(r"mCurrentFocus=Window\{\w+ (?:u\d+ )?([^}]*)\}")
_FOCUSED_APP = re.compile(r"mFocusedApp=.*?ActivityRecord\{\w+ (?:u\d+ )?([\w.]+/[\w.$]+)")
_POINT = r"(-?\d{1,9}),(-?\d{1,9})"
_REGION = re.compile(rf"\({_POINT},{_POINT}\)")
_FRAME = re.compile(rf"\b(?:mFrame|frame)=\[{_POINT}\]\[{_POINT}\]")
_KEYGUARD = re.compile(r"(isKeyguardShowing|mDreamingLockscreen|mShowingLockscreen)=true")
_SYSTEM_DIALOGS = ("Application Not Responding", "Application Error")

Box = tuple[int, int, int, int]


class Window(msgspec.Struct, frozen=True):
    title: str
    package: str
    visible: bool
    touchable: Box | None


class WindowState(msgspec.Struct, frozen=True):
    focus: str = ""  # the title of the window that takes keys
    activity: str = ""  # `package/class` of the app in front
    windows: list[Window] = []  # from the top down

    @property
    def system_dialog(self) -> str | None:
        return self.focus if self.focus.startswith(_SYSTEM_DIALOGS) else None

    @property
    def keyboard(self) -> Window | None:
        return next((w for w in self.windows if w.title == "InputMethod" and w.visible), None)


def parse_windows(output: str) -> WindowState:
    """`dumpsys window`. From API 29 its `windows` section alone does not name the focus."""
    output = _present(output)
    pieces = _WINDOW_HEAD.split(output)
    windows = [_window(title, body) for title, body in zip(pieces[1::2], pieces[2::2], strict=True)]
    focus, app = _FOCUS.search(output), _FOCUSED_APP.search(output)
    resumed = next((w.title for w in windows if w.visible and _is_activity(w)), "")
    return WindowState(focus[1] if focus else "", app[1] if app else resumed, windows)


def is_locked(power: str, window: str) -> bool:
    return "mWakefulness=Awake" not in power or bool(_KEYGUARD.search(_present(window)))


def _present(output: str) -> str:
    """The report opens with the state at the last ANR, if there was one."""
    if "WINDOW MANAGER LAST ANR" in output:
        return output.rpartition("WINDOW MANAGER POLICY STATE")[2]
    return output


def _is_activity(window: Window) -> bool:
    return window.title.startswith(window.package + "/")


def _window(title: str, body: str) -> Window:
    package = re.search(r"\bpackage=(\S+)", body)
    visible = re.search(r"\b(?:isVisible|isOnScreen)=(\w+)", body) or re.search(
        r"isReadyForDisplay\(\)=(\w+)", body
    )
    shown = bool(visible and visible[1] == "true")
    return Window(title, package[1] if package else "", shown, _touchable(body))


def _touchable(body: str) -> Box | None:
    """A keyboard's frame fills the screen; only its touchable region tells where the keys are."""
    region = re.search(r"touchable region=SkRegion\((.*)\)", body)
    if boxes := [tuple(map(int, box)) for box in _REGION.findall(region[1] if region else "")]:
        lefts, tops, rights, bottoms = zip(*boxes, strict=True)
        return min(lefts), min(tops), max(rights), max(bottoms)
    if not (frame := _FRAME.search(body)):
        return None
    left, top, right, bottom = map(int, frame.groups())
    inset = re.search(rf"mGivenContentInsets=\[{_POINT}\]", body)
    return left, top + (int(inset[2]) if inset else 0), right, bottom


def keyboard_shown(input_method: str) -> bool:
    return "mInputShown=true" in input_method


def parse_rotation(display: str) -> int | None:
    """Quarter turns, from `dumpsys display`."""
    match = (
        re.search(
            r"valid=true,(?: isActive=true,)?(?:(?!isActive=false)[^}])*?orientation=(\d)", display
        )
        or re.search(r"mCurrentOrientation=(\d)", display)
        or re.search(r"\borientation=(\d)", display)
    )
    return int(match[1]) if match else None


def parse_display_ids(surface_flinger: str) -> list[str]:
    """Kept as text: they have 19 digits."""
    return re.findall(r"^Display (\d+)", surface_flinger, re.MULTILINE)


def displays_on(display: str) -> list[str]:
    """The physical displays that `dumpsys display` reports as on."""
    devices = re.findall(r"uniqueId=\"local:(\d+)\".*?\bstate ON\b", display)
    viewports = re.findall(r"isActive=true,[^}]*?uniqueId='local:(\d+)'", display)
    return list(dict.fromkeys([*devices, *viewports]))
