"""`PODIUM_DISABLE_WEBVIEW_EVAL`: the one check on every route to a user's script."""

import re

from podium_actors.errors import Code, UndeliveredError
from podium_actors.settings import Settings

# Browsers drop these from anywhere in a URL, and controls and spaces from its start.
_IGNORED = re.compile(r"^[\x00-\x20]+|[\t\n\r]")
# A `data:` or `blob:` URL is a whole document of the caller's, scripts and all.
_SCRIPT_SCHEMES = ("javascript:", "vbscript:", "data:", "blob:")


def require_eval(settings: Settings, what: str) -> None:
    """Call it before anything reaches the device. `what` is a tool or one of its arguments."""
    if settings.disable_webview_eval:
        raise UndeliveredError(
            Code.UNSUPPORTED,
            f"{what} runs script in the app, which PODIUM_DISABLE_WEBVIEW_EVAL forbids.",
            "Use inspect_screen or webview_inspect, or start the server without that variable.",
        )


def _bare(url: str) -> str:
    return _IGNORED.sub("", url).lower().removeprefix("view-source:")


def carries_script(url: str) -> bool:
    return _bare(url).startswith(_SCRIPT_SCHEMES)


def check_url(settings: Settings, url: str) -> None:
    """For every URL that a caller has a page or a device open."""
    if carries_script(url):
        require_eval(settings, "A javascript:, data: or blob: URL")
    if settings.path_root and _bare(url).startswith("file:"):
        raise UndeliveredError(
            Code.INVALID_ARGUMENT,
            "A file: URL would let a page show files outside PODIUM_PATH_ROOT.",
            "Serve the folder over http instead.",
        )
