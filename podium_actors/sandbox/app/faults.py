"""How a phone can be slow, and how it can go wrong."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Delays:
    """Seconds. `read`, `touch` and `key` are the resident UI server's; `stock_*` its fallback's."""

    read: float = 0
    touch: float = 0
    stock_read: float = 0
    stock_touch: float = 0
    key: float = 0
    screenshot: float = 0
    command: float = 0
    install: float = 0
    ui_server_start: float = 0
    boot: float = 0.3
    idb_read: float = 0
    idb_touch: float = 0
    wda_read: float = 0
    wda_touch: float = 0
    wda_build: float = 0
    wda_start: float = 0
    recorder_finish: float = 1
    """How long `screenrecord` takes to finish its file once it is interrupted."""

    @classmethod
    def modelled(cls) -> "Delays":
        """Chosen within the range of published figures, not measured on a device."""
        return cls(
            read=0.150,
            touch=0.060,
            stock_read=2.0,
            stock_touch=0.230,
            idb_read=0.150,
            idb_touch=0.060,
            wda_read=0.500,
            wda_touch=0.300,
        )


@dataclass(slots=True)
class Faults:
    """Switches that any thread may set at any time."""

    refuse_ui_server: bool = False
    """The resident UI server dies as it starts."""
    automation_taken: bool = False
    """Another program holds the phone's only automation connection."""
    drop_reply_after_touch: bool = False
    """The next touch happens, then its connection drops unanswered. Resets itself."""
    never_idle: bool = False
    """Every screen counts as restless, as the running stopwatch does."""
    null_roots: int = 0
    """This many reads, by any route, find no window."""
    list_covered_windows: bool = False
    """Reads of every window include those behind a modal one."""
    silent_non_ascii: bool = False
    """Stock typing of text outside ASCII types nothing and says nothing."""
    broken_clipboard: bool = False
    """The clipboard keeps what it had."""
    ignore_paste: bool = False
    refuse_set_text: bool = False
    """Fields do not take the accessibility action that sets their text."""
    second_user: bool = False
    """A locked profile, such as a secure folder, fails any listing that names no user."""
    drop_every: int = 0
    """Fields lose every Nth character that they are sent."""
    second_display: bool = False
    """There are two displays, and only the second is on."""
    broken_screenshot: bool = False
    """A screenshot is reported as taken, but holds no image."""
    recorder_exits: bool = False
    """A screen recording ends with an error as it starts."""
    recording_cap: float = 0
    """If set, `screenrecord` reaches any time limit after this many seconds at most."""
    garbled_output: bool = False
    """Commands end their lines with CRLF, and long outputs hold a byte that is not UTF-8."""
