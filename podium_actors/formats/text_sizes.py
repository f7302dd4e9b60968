"""Text size as a factor, as Android has it, and by name, as iOS has it."""

_BODY_POINTS = {
    "extra-small": 14,
    "small": 15,
    "medium": 16,
    "large": 17,
    "extra-large": 19,
    "extra-extra-large": 21,
    "extra-extra-extra-large": 23,
    "accessibility-medium": 28,
    "accessibility-large": 33,
    "accessibility-extra-large": 40,
    "accessibility-extra-extra-large": 47,
    "accessibility-extra-extra-extra-large": 53,
}
SIZES = {name: round(points / _BODY_POINTS["large"], 2) for name, points in _BODY_POINTS.items()}
STEPS = ("increment", "decrement")


def as_factor(size: float | str) -> float:
    return SIZES[size] if isinstance(size, str) else float(size)


def as_name(size: float | str) -> str:
    """The nearest."""
    factor = as_factor(size)
    return min(SIZES, key=lambda name: abs(SIZES[name] - factor))


def stepped(size: float | str, step: str) -> float | str:
    """The next named size in that direction. At the end of the scale it stays."""
    factor = as_factor(size)
    if step == "increment":
        return next((name for name in SIZES if SIZES[name] > factor), size)
    return next((name for name in reversed(SIZES) if SIZES[name] < factor), size)
