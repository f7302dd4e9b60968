"""What a tester can set on a phone, beyond its `settings` tables."""

from dataclasses import dataclass, field

PREFIX = "android.permission."
RUNTIME_PERMISSIONS = tuple(
    PREFIX + name
    for name in ("CAMERA", "ACCESS_COARSE_LOCATION", "ACCESS_FINE_LOCATION", "POST_NOTIFICATIONS")
)
"""What every app but the system's asks for, besides the network."""


def _resting_sensors() -> dict[str, list[float]]:
    return {
        "acceleration": [0, 9.77631, 0.812349],
        "gyroscope": [0, 0, 0],
        "magnetic-field": [0, 5.9, -48.4],
        "orientation": [0, 0, 0],
        "temperature": [25],
        "proximity": [1],
        "light": [0],
        "pressure": [1013.25],
        "humidity": [50],
    }


@dataclass(slots=True)
class Conditions:
    night: str = "no"
    locales: dict[str, str] = field(default_factory=dict)
    granted: set[tuple[str, str]] = field(default_factory=set)
    """Package and permission."""
    keyguard: bool = False
    """A lock screen that wants a passcode."""
    scanned: list[str] = field(default_factory=list)
    # The rest is an emulator's.
    has_battery: bool = True
    battery: int = 100
    mains: bool = True
    battery_status: str = "charging"
    speed: tuple[float, float] = (0, 0)
    """Up and down in kbit/s; zero is no limit."""
    delay: tuple[float, float] = (0, 0)
    proxy: str | None = None
    sensors: dict[str, list[float]] = field(default_factory=_resting_sensors)
    messages: list[tuple[str, str]] = field(default_factory=list)
    calls: dict[str, str] = field(default_factory=dict)
    """The latest action, by number."""
    finger: int | None = None

    def forget(self, package: str) -> None:
        """As clearing an app's data does."""
        self.locales.pop(package, None)
        self.granted = {pair for pair in self.granted if pair[0] != package}
