"""What `devicectl` can set and read from Xcode 27."""

from typing import Any

from podium_actors.sandbox.arguments import Arguments, ProgramError
from podium_actors.sandbox.ios.conditions import CONTENT_SIZES, Conditions

SWITCHES = (
    "--reduce-motion",
    "--reduce-transparency",
    "--increase-contrast",
    "--larger-accessibility-sizes",
)
VALUED = (*SWITCHES, "--mode", "--text-size")
COMMANDS = (
    "device info appearance", "device info voiceover", "device settings appearance",
    "device settings voiceover", "device settings biometrics", "device simulate biometrics",
)  # fmt: skip


def answer(state: Conditions, name: str, arguments: Arguments) -> dict[str, Any]:
    switched = arguments.has("--enable", "--disable")
    match name.split()[1:]:
        case ["settings", "appearance"]:
            _set_appearance(state, arguments)
        case ["settings", "voiceover"] if switched:
            state.voiceover = arguments.has("--enable")
        case ["settings", "biometrics"] if switched:
            state.enrolled = arguments.has("--enable")
        case ["simulate", "biometrics"] if state.enrolled:
            state.matches.append(arguments.has("--success"))
    if name.endswith("voiceover"):
        return {"enabled": state.voiceover}
    if name.endswith("biometrics"):
        return {"biometrics": [{"type": "Face ID", "enabled": state.enrolled}]}
    return {
        "userInterfaceStyle": state.appearance,
        "textSize": state.content_size.replace("-", " ").title(),
        "largerAccessibilitySizesEnabled": state.larger_accessibility_sizes,
        "increaseContrast": state.increase_contrast,
        "reduceMotion": {"enabled": state.reduce_motion},
        "reduceTransparency": {"enabled": state.reduce_transparency},
    }


def _set_appearance(state: Conditions, arguments: Arguments) -> None:
    for option, value in arguments.options:
        if option in SWITCHES and value in {"on", "off"}:
            setattr(state, option[2:].replace("-", "_"), value == "on")
        elif option == "--mode" and value in {"light", "dark"}:
            state.appearance = value
        elif option == "--text-size" and value in CONTENT_SIZES:
            if value.startswith("accessibility-") and not state.larger_accessibility_sizes:
                raise ProgramError("ERROR: (com.apple.dt.CoreDeviceError error 21031)")
            state.content_size = value
        elif option in VALUED:
            raise ProgramError(f"Error: The value '{value}' is invalid for '{option}'", 64)
