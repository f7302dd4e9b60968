"""Where mitmdump and its certificate are."""

from pathlib import Path

from podium_actors.runtime.programs import Program, named_by, program
from podium_actors.settings import Settings

INSTALL = (
    "Run `uv tool install mitmproxy` or `pipx install mitmproxy` (on a Mac also "
    "`brew install --cask mitmproxy`). It cannot share this server's Python environment."
)


def mitmdump(settings: Settings) -> Program:
    return named_by(settings.mitmdump, "PODIUM_MITMDUMP", program("mitmdump", INSTALL, settings))


def ca_folder(settings: Settings) -> Path:
    return (settings.proxy_ca_dir or settings.state_dir / "mitmproxy").expanduser().absolute()


def certificate(settings: Settings) -> Path:
    """It exists once a proxy has run."""
    return ca_folder(settings) / "mitmproxy-ca-cert.pem"
