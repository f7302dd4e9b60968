"""How an iOS device, and the Mac that it is attached to, can go wrong."""

from dataclasses import dataclass, field

from podium_actors.sandbox.app.faults import Faults


@dataclass(slots=True)
class IosFaults(Faults):
    slow_source: float = 0
    """Seconds that WebDriverAgent's `/source` takes beyond its delay. Lowering it frees a read."""
    slow_idb_tree: float = 0
    """The same for the companion's whole tree."""
    slow_hit_test: float = 0
    companion_ignores_turns: bool = False
    """The companion is an old one, which drops the orientation event without a word."""
    old_wda: bool = False
    """WebDriverAgent has no `/rotation`, tells no focus, and locks only without a session."""
    refuse_turns: bool = False
    """WebDriverAgent answers `Unable To Rotate Device`."""
    stuck_focus: bool = False
    """A touch does not take the focus from the field that has it."""
    refuse_sessions: bool = False
    """WebDriverAgent answers `session not created`."""
    refuse_companion: bool = False
    """The idb companion exits as it starts."""
    companion_knows_orientation: bool = False
    """The companion is one of the newest, which answer `get_orientation`."""
    upright_simctl_screenshots: bool = False
    """`simctl` turns its picture with the screen. Otherwise it is the portrait frame buffer."""
    unknown_device_type: bool = False
    """The companion describes the simulator without the size of its screen."""
    notifications_not_allowed: bool = False
    """No app has been allowed them, for which iOS 27 refuses a push."""
    silent_pbcopy: bool = False
    """`simctl pbcopy` succeeds and does nothing."""
    automation_disabled: bool = False
    """Enable UI Automation is off, so WebDriverAgent times out as it starts."""
    unregistered: bool = False
    """The phone is in no team's provisioning profile."""
    untrusted_certificate: bool = False
    developer_mode_off: bool = False
    slow_log_start: float = 0
    """Seconds between the warning that `log stream` opens with and its listening."""
    wireless: bool = False
    """The phone is paired over Wi-Fi, where `idevicesyslog` does not look."""


@dataclass(frozen=True, slots=True)
class Identity:
    """A signing certificate. The code in its name is not its team."""

    name: str = "Apple Development: Sandbox Developer (PERSON0001)"
    team: str = "TEAM000001"
    organisation: str = "Sandbox Team"


@dataclass(slots=True)
class Toolchain:
    """Switches that any thread may set at any time."""

    xcode: tuple[int, int] | None = (27, 0)
    """`devicectl` came with 15, its JSON version 5 with 26.6 and `orientation` with 27.

    With none, the Mac has only the command line tools.
    """
    failing: set[str] = field(default_factory=set)
    """Commands that fail, by their first words less `xcrun`: `simctl`, or `simctl install`."""
    hanging: set[str] = field(default_factory=set)
    """Commands that wait for as long as they are named here."""
    identities: list[Identity] = field(default_factory=lambda: [Identity()])
    signed_in: bool = True
    """Whether Xcode has an Apple account."""
    maestro_connect_failures: int = 0
    """This many runs fail to reach their driver, before any step."""
    maestro_midway_failures: int = 0
    """This many runs lose their driver after their first step, with the same message."""
    maestro_lookup_seconds: float = 1
    """How long Maestro waits for an element. The real one waits for 17."""
