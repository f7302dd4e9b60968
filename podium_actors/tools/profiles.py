"""Which tools a server offers. Every listed tool costs the agent tokens on every turn."""

from collections.abc import Mapping

from podium_actors.errors import invalid
from podium_actors.settings import Settings

# podium's six, and the two without which no work can begin.
LITE = frozenset({
    "podium_health", "inspect_screen", "tap_on", "run_intent", "assert_visible", "assert_text",
    "device_list", "app_launch",
})  # fmt: skip
CORE = LITE | {
    "device_boot", "orientation_set", "app_install", "app_terminate", "app_list", "open_url",
    "screenshot", "screen_audit", "input_text", "swipe", "press_key", "handle_alert",
    "assert_not_visible", "wait_for_element", "run_steps", "crash_list", "crash_get",
    "server_status", "server_cleanup", "run_flow", "task_status", "device_logs",
}  # fmt: skip


def names_offered(toolsets: Mapping[str, str], settings: Settings) -> list[str]:
    """`toolsets` has each tool's."""
    known = list(dict.fromkeys(toolsets.values()))
    added = {name.strip().lower() for name in (settings.toolsets or "").split(",")} - {""}
    if unknown := sorted(added - set(known)):
        raise invalid(
            f"PODIUM_TOOLSETS names no such toolset: {', '.join(unknown)}.",
            f"Choose from {', '.join(known)}.",
        )
    chosen = {"lite": LITE, "core": CORE}.get(settings.profile, toolsets)
    return [name for name, toolset in toolsets.items() if name in chosen or toolset in added]
