"""The notification that a React Native debug build lays over the bottom of its screen."""

from podium_actors.sandbox.app.views import Action, Rect, View

WARNING = "!, Open debugger to view warnings."


def banner(area: Rect, label: str, expand: Action, dismiss: Action) -> View:
    """As in React Native, nothing in it has a test id, and its dismiss button has no label."""
    bar = Rect(area.left + 10, area.bottom - 68, area.right - 10, area.bottom - 20)
    cross = Rect(bar.right - 32, bar.top + 14, bar.right - 12, bar.bottom - 14)
    message = bar._replace(left=bar.left + 40, right=cross.left - 8)
    children = [
        View("label", bar._replace(left=bar.left + 12, right=bar.left + 32), text="!"),
        View("label", message, text=label.removeprefix("!, ")),
        View("icon", cross, on_tap=dismiss),
    ]
    return View("group", bar, description=label, children=children, on_tap=expand)
