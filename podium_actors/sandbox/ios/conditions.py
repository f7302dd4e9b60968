"""What a tester can set on a simulator or an iPhone."""

from dataclasses import dataclass, field

_LARGER = ("medium", "large", "extra-large", "extra-extra-large", "extra-extra-extra-large")
CONTENT_SIZES = ("extra-small", "small", *_LARGER, *(f"accessibility-{size}" for size in _LARGER))


def _english() -> dict[str, str | list[str]]:
    return {"AppleLanguages": ["en-US", "de-US"], "AppleLocale": "en_US"}


@dataclass(slots=True)
class Conditions:
    appearance: str = "light"
    content_size: str = "large"
    larger_accessibility_sizes: bool = False
    increase_contrast: bool = False
    reduce_motion: bool = False
    reduce_transparency: bool = False
    voiceover: bool = False
    enrolled: bool = False
    matches: list[bool] = field(default_factory=list)
    defaults: dict[str, str | list[str]] = field(default_factory=_english)
    """The global domain's."""
    status_bar: dict[str, str] = field(default_factory=dict)
    route: tuple[float, list[tuple[float, float]]] | None = None
    """Metres a second, and the waypoints."""
    pushes: list[tuple[str, object]] = field(default_factory=list)
    certificates: list[tuple[str, str]] = field(default_factory=list)
    """The subcommand, and the file's name."""
    arguments: list[str] = field(default_factory=list)
    """Of the latest launch."""
