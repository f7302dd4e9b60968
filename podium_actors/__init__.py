"""One MCP server through which coding agents drive mobile apps, on many devices at once."""

from importlib import import_module
from typing import TYPE_CHECKING

from podium_actors.version import __version__

# Loaded on first use: every program of the package, however small, passes through this module.
_HOMES = {
    "AsyncDevice": "frontends.api.asynchronous",
    "AsyncPodium": "frontends.api.asynchronous",
    "CallFailedError": "frontends.outcomes",
    "Device": "frontends.api.blocking",
    "Podium": "frontends.api.blocking",
    "Result": "frontends.api.verbs",
    "PodiumError": "errors",
    "UISchema": "ui.forms.schema",
    "advise_rive": "formats.rive.advisor",
    "analyze_rive": "automation.rive.files",
    "detect_tier": "automation.intent.tiers",
    "estimate_tokens": "automation.intent.tiers",
    "generate_schema": "ui.forms.sources",
    "recommend_mode": "automation.intent.tiers",
    "render_rive_report": "formats.rive.report",
}
__all__ = [
    "AsyncDevice",
    "AsyncPodium",
    "CallFailedError",
    "Device",
    "Podium",
    "PodiumError",
    "Result",
    "UISchema",
    "__version__",
    "advise_rive",
    "analyze_rive",
    "detect_tier",
    "estimate_tokens",
    "generate_schema",
    "recommend_mode",
    "render_rive_report",
]

if TYPE_CHECKING:
    from podium_actors.automation.intent.tiers import detect_tier, estimate_tokens, recommend_mode
    from podium_actors.automation.rive.files import analyze_rive
    from podium_actors.errors import PodiumError
    from podium_actors.formats.rive.advisor import advise_rive
    from podium_actors.formats.rive.report import render_rive_report
    from podium_actors.frontends.api.asynchronous import AsyncDevice, AsyncPodium
    from podium_actors.frontends.api.blocking import Device, Podium
    from podium_actors.frontends.api.verbs import Result
    from podium_actors.frontends.outcomes import CallFailedError
    from podium_actors.ui.forms.schema import UISchema
    from podium_actors.ui.forms.sources import generate_schema
else:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
