"""Everything that the environment configures, read once."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

import platformdirs
from pydantic import BaseModel, ConfigDict, Field, ValidationError, field_validator

from podium_actors.errors import invalid

USUAL_TIMEOUT_MS = 45_000
_PREFIX = "PODIUM_"
_OTHER_NAMES = {  # mobile-automator-mcp's
    "PODIUM_TASK_TTL_MS": "MCA_TASK_TTL_MS",
    "PODIUM_TASK_MAX_RETAINED": "MCA_TASK_MAX_RETAINED",
}
_WDA_URL = re.compile(r"https?://[^\s/?#]+(/[^\s?#]*)?")
_TIMEOUT_WITH_MAESTRO_MS = 180_000  # typing into a field takes five runs of 10 to 15 s


def _variable(field: str) -> str:
    return _PREFIX + field.upper()


def _wda_url(text: str) -> str:
    if not _WDA_URL.fullmatch(text):
        raise ValueError("a URL such as http://127.0.0.1:8100 is needed")
    return text.rstrip("/")


def wda_server(url: str) -> str:
    """What two URLs of the same WebDriverAgent have in common."""
    return url.partition("/session/")[0].lower().replace("//localhost", "//127.0.0.1")


class Settings(BaseModel):
    """Each field is the variable `PODIUM_<FIELD>`; its description is its documentation."""

    model_config = ConfigDict(frozen=True, alias_generator=_variable)

    profile: Literal["full", "core", "lite"] = Field(
        "full", description="Which tools are offered: full, core or lite."
    )
    toolsets: str | None = Field(None, description="Toolsets to add to the profile, with commas.")
    model: str | None = Field(None, description="The model's name, for `run_intent`'s estimate.")
    timeout_ms: int = Field(
        USUAL_TIMEOUT_MS,
        ge=100,
        description="Deadline of a call that has no `timeoutMs` of its own. Where Maestro is "
        f"forced, the default is {_TIMEOUT_WITH_MAESTRO_MS}.",
    )
    disable_ui_server: bool = Field(
        default=False, description="`1` never starts Android's resident UI server."
    )
    disable_native: str | None = Field(
        None, description="Any value sends every read of the screen and gesture through Maestro."
    )
    wda_url: str | None = Field(
        None, description="A running WebDriverAgent for the one iPhone, with or without a session."
    )
    wda_urls: Mapping[str, str] = Field(
        default_factory=dict,
        description="`UDID=URL,UDID=URL`: a running WebDriverAgent for each of those devices.",
    )
    wda_project: Path | None = Field(
        None, description="Your checkout of WebDriverAgent. Default: the one that Appium installed."
    )
    wda_team: str | None = Field(
        None,
        pattern="^[A-Z0-9]{10}$",
        description="The team that signs WebDriverAgent for iPhones. Default: the keychain's "
        "only one.",
    )
    disable_webview_eval: bool = Field(
        default=False,
        description="`1` refuses whatever runs a caller's script in a page or an app's JavaScript.",
    )
    webkit_proxy_url: str | None = Field(
        None,
        pattern=r"^http://[^\s/?#]+/?$",
        description="The device list of your running ios_webkit_debug_proxy, such as "
        "`http://127.0.0.1:9221`, for the WebViews of iPhones.",
    )
    webkitgtk_url: str | None = Field(
        None,
        pattern=r"^http://[^\s/?#]+/?$",
        description="The inspector server of a WebKitGTK program, whose pages become those of "
        "the device `webkitgtk`.",
    )
    relay_host: str = Field(
        "127.0.0.1",
        description="Where `app_link` listens. An iPhone needs this machine's address on its "
        "network, over which the link is not encrypted.",
    )
    browser: str | None = Field(None, description="The path of Chrome or Chromium.")
    browser_url: str | None = Field(
        None,
        pattern=r"^https?://[^\s/?#@]+/?$",
        description="The debugging port of a running Chrome, such as `http://127.0.0.1:9222`, "
        "which the device `browser` then is.",
    )
    browser_size: str = Field(
        "390x844@3",
        pattern=r"^([1-9]|[1-3]\d)\d\dx([1-9]|[1-3]\d)\d\d(@[1-3](\.\d{1,3})?)?$",
        description="A browser's screen in CSS pixels, and its pixel ratio.",
    )
    browser_window: bool = Field(default=False, description="`1` shows the browser's window.")
    browser_flags: str | None = Field(
        None, description="More arguments for the browser, quoted as for a shell."
    )
    mitmdump: str | None = Field(None, description="The path of mitmproxy's `mitmdump`.")
    proxy_ca_dir: Path | None = Field(
        None,
        description="The proxy's certificate authority, such as `~/.mitmproxy` if your devices "
        "trust that. Default: a new one in the state folder.",
    )
    proxy_upstream_ca: Path | None = Field(
        None, description="A PEM file of authorities that the proxy trusts, in place of the usual."
    )
    proxy_port: int | None = Field(
        None, ge=1, le=65535, description="The proxy's port for a device that you point by hand."
    )
    proxy_host: str = Field(
        "127.0.0.1",
        description="Where that proxy listens. An iPhone needs this machine's address on its "
        "network, where anyone can then use the proxy.",
    )
    mobilecli: str | None = Field(None, description="The path of the mobilecli program.")
    maestro_bin: str | None = Field(
        None, description="The path of the Maestro program. Default: `MAESTRO_BIN`, then `PATH`."
    )
    gradle_daemon: bool = Field(
        default=False,
        description="`1` lets `app_build` use Gradle's daemon, which is faster but outlives it.",
    )
    alttester_port: int = Field(
        13000, ge=1, le=65535, description="The port of AltTester Desktop on this machine."
    )
    idle_ms: int = Field(
        120_000, ge=100, description="An unused UI server or driver is stopped after this long."
    )
    daemon_idle_ms: int = Field(
        900_000, ge=100, description="The command line's daemon ends when unused for this long."
    )
    max_recording_ms: int = Field(
        600_000, ge=0, description="A recording is finished and kept after this long; 0 never."
    )
    nats_url: str | None = Field(
        None,
        repr=False,
        description="The NATS server of a device lab, whose devices are then listed as "
        "`<host>/<id>`. Several go with commas.",
    )
    nats_creds: Path | None = Field(None, description="A NATS `.creds` file, or an NKey's seed.")
    nats_ca: Path | None = Field(None, description="The authority of NATS's certificate, as PEM.")
    nats_cert: Path | None = Field(None, description="A client certificate for NATS, as PEM.")
    nats_key: Path | None = Field(None, description="Its key, unless that file holds it too.")
    path_root: Path | None = Field(
        None, description="Confines every path that a call or a flow names to this folder."
    )
    url_schemes: str | None = Field(
        None, description="Confines the URLs that are opened to http, https and these, with commas."
    )
    max_trace_mb: int = Field(
        200, ge=1, description="The oldest traces of runs are deleted to stay under this size."
    )
    task_ttl_ms: int = Field(
        3_600_000,
        ge=1,
        description="A finished background task is kept this long. Also `MCA_TASK_TTL_MS`.",
    )
    task_max_retained: int = Field(
        50,
        ge=1,
        description="How many finished tasks of each tool are kept. Also `MCA_TASK_MAX_RETAINED`.",
    )
    http_token: str | None = Field(
        None,
        repr=False,
        description="The bearer token that every HTTP client must then send. `serve --host` "
        "needs one for any address but loopback.",
    )
    dashboard_port: int | None = Field(
        None,
        ge=1,
        le=65535,
        description="A stdio server or the command line's daemon also shows the dashboard on "
        "this port of 127.0.0.1.",
    )
    state_dir: Path = Field(
        default_factory=lambda: platformdirs.user_state_path("podium-actors", appauthor=False),
        description="Locks, records of child processes, and artifacts. Default: the user's "
        "state folder.",
    )
    log_level: Literal["debug", "info", "warning", "error"] = Field(
        "warning", description="What is logged to stderr: debug, info, warning or error."
    )
    environ: Mapping[str, str] = Field(alias="environ", repr=False)

    @field_validator("wda_url")
    @classmethod
    def _one_url(cls, text: str) -> str:
        return _wda_url(text)

    @field_validator("wda_urls", mode="before")
    @classmethod
    def _url_for_each_device(cls, text: str) -> dict[str, str]:
        pairs = [entry.partition("=") for entry in text.split(",") if entry.strip()]
        if not all(udid.strip() and equals for udid, equals, _ in pairs):
            raise ValueError("the form is UDID=URL,UDID=URL")
        urls = {udid.strip(): _wda_url(url.strip()) for udid, _, url in pairs}
        if len(set(map(wda_server, urls.values()))) < len(pairs):
            raise ValueError("each device comes once, and one WebDriverAgent serves one device")
        return urls

    @classmethod
    def load(cls, environ: Mapping[str, str] | None = None) -> Self:
        environ = dict(os.environ if environ is None else environ)
        ours = {k: v.strip() for k, v in environ.items() if k.startswith(_PREFIX) and v.strip()}
        others = {name: other for name, other in _OTHER_NAMES.items() if name not in ours}
        ours |= {name: v for name, other in others.items() if (v := environ.get(other, "").strip())}
        if "PODIUM_DISABLE_NATIVE" in ours:
            ours.setdefault("PODIUM_TIMEOUT_MS", str(_TIMEOUT_WITH_MAESTRO_MS))
        try:
            return cls.model_validate({**ours, "environ": environ})
        except ValidationError as error:
            problem = error.errors()[0]
            name = others.get(str(problem["loc"][0]), problem["loc"][0])
            raise invalid(
                f"{name}={problem['input']!r}: {problem['msg']}.", f"Correct or unset {name}."
            ) from None

    @property
    def default_udid(self) -> str | None:
        return self.environ.get("ANDROID_SERIAL") or None

    @property
    def home(self) -> Path:
        return Path(self.environ.get("HOME") or self.environ.get("USERPROFILE") or Path.home())
