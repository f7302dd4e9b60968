"""`dumpsys window`, whose layout changed with Android 10."""

import zlib

from podium_actors.sandbox.android.device import Device
from podium_actors.sandbox.app.views import Rect, Window

TYPES = {
    "app": "BASE_APPLICATION",
    "dialog": "APPLICATION",
    "keyboard": "INPUT_METHOD",
    "system_dialog": "SYSTEM_ALERT",
}


def _token(name: str) -> str:
    return f"{zlib.crc32(name.encode()) >> 4:07x}"


def resumed_component(device: Device) -> str:
    handset = device.handset
    if handset.system_dialog and "/" in handset.system_dialog.window_title:
        return handset.system_dialog.window_title
    package = handset.captured[-1].owner if handset.captured else handset.foreground.id
    return f"{package}/{handset.activity(package)}"


def activity_record(device: Device) -> str:
    component = resumed_component(device)
    return f"ActivityRecord{{{_token(component)} u0 {component} t12}}"


def _name(device: Device, window: Window) -> str:
    activity = f"{window.owner}/{window.owner}{device.handset.activity(window.owner)}"
    title = "InputMethod" if window.layer == "keyboard" else window.title or activity
    return f"Window{{{_token(window.layer + title)} u0 {title}}}"


def _focus(device: Device) -> list[str]:
    window, app = device.handset.active_window(), activity_record(device)
    if device.api < 29:
        app = f"AppWindowToken{{{_token(app)} token=Token{{{_token('token')} {app}}}}}"
    return [
        f"  mCurrentFocus={_name(device, window) if window else 'null'}",
        f"  mFocusedApp={app}",
    ]


def displays(device: Device) -> list[str]:
    handset = device.handset
    initial, current = "{}x{}".format(*device.physical_size), "{}x{}".format(*handset.size)
    return [
        "WINDOW MANAGER DISPLAY CONTENTS (dumpsys window displays)",
        "  Display: mDisplayId=0",
        f"    init={initial} {device.hardware.density}dpi cur={current} app={current}",
        *(_focus(device) if device.api >= 29 else []),
        "  DisplayRotation",
        f"    mRotation={handset.rotation} mDeferredRotationPauseCount=0",
        "",
    ]


def policy(device: Device) -> list[str]:
    awake = str(device.handset.awake).lower()
    return [
        "WINDOW MANAGER POLICY STATE (dumpsys window policy)",
        f"    mAwake={awake} mScreenOnEarly={awake} mScreenOnFully={awake}",
        "    mShowingDream=false mDreamingLockscreen=false",
        f"    isKeyguardShowing={str(device.conditions.keyguard).lower()}",
        "",
    ]


def windows(device: Device) -> list[str]:
    handset = device.handset
    shown = handset.windows()
    listed = list(reversed(shown))
    if all(window.layer != "keyboard" for window in shown):
        # A hidden keyboard keeps its window, and a touchable region with it.
        listed.insert(sum(window.layer == "bar" for window in shown), handset.keyboard_window())
    lines = ["WINDOW MANAGER WINDOWS (dumpsys window windows)"]
    for index, window in enumerate(listed):
        lines += _window(device, index, window, visible=window in shown)
    old_tail = [*_focus(device), f"  mRotation={handset.rotation} mAltOrientation=false"]
    return [*lines, "", "  mHasPermanentDpad=false", *(old_tail if device.api < 29 else [])]


def _window(device: Device, index: int, window: Window, *, visible: bool) -> list[str]:
    screen, frame = Rect(0, 0, *device.handset.size), window.root.frame
    region = []
    if window.layer == "keyboard":
        region = ["    touchable region=SkRegion(({},{},{},{}))".format(*frame)]
        # Its window is far larger than its keys.
        frame = screen._replace(top=round(device.handset.top_inset * device.handset.scale))
    bar = "STATUS_BAR" if window.title == "StatusBar" else "NAVIGATION_BAR"
    kind = TYPES["app"] if "/" in window.title else TYPES.get(window.layer, bar)
    whole, own = ("[{},{}][{},{}]".format(*rect) for rect in (screen, frame))
    flag = str(visible).lower()
    return [
        f"  Window #{index} {_name(device, window)}:",
        f"    mDisplayId=0 rootTaskId=1 mSession=Session{{{_token(window.owner)} 1494:u0a10149}}",
        f"    mOwnerUid=10149 showForAllUsers=false package={window.owner} appop=NONE",
        f"    mAttrs={{(0,0)(fillxfill) sim={{adjust=pan}} ty={kind} fmt=TRANSLUCENT}}",
        f"    Requested w={frame.width} h={frame.height} mLayoutSeq=1",
        f"    mViewVisibility={'0x0' if visible else '0x8'} mHaveFrame=true mObscured=false",
        *region,
        f"    mHasSurface={flag} isReadyForDisplay()={flag} mWindowRemovalAllowed=false",
        f"    Frames: parent={whole} display={whole} frame={own} last={own}"
        if device.api >= 31
        else f"    mFrame={own} last={own}",
        f"    mForceSeamlesslyRotate=false seamlesslyRotate: pending=null    isOnScreen={flag}",
        f"    isVisible={flag}",
    ]


def window(device: Device, args: list[str]) -> list[str]:
    sections = {"policy": policy, "displays": displays, "windows": windows}
    wanted = [arg for arg in args if not arg.startswith("-")]
    if wanted and wanted[0] not in sections:
        return [f"Bad window command, or no windows match: {wanted[0]}", "Use -h for help."]
    return [line for name in wanted[:1] or sections for line in sections[name](device)]
