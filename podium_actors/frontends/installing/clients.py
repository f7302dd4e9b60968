"""Where each client keeps its servers, and its instructions for agents."""

import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

Environ = Mapping[str, str]

# Codex hands a server little more than HOME and PATH, unless it is told which others.
_NEEDED_VARIABLES = [
    *("ANDROID_HOME", "ANDROID_SDK_ROOT", "ANDROID_AVD_HOME", "ANDROID_ADB_SERVER_PORT"),
    *("ADB_SERVER_SOCKET", "JAVA_HOME", "DEVELOPER_DIR", "DISPLAY", "XDG_STATE_HOME"),
    "PODIUM_STATE_DIR",
]


@dataclass(frozen=True)
class Client:
    own_file: Callable[[Environ], Path]
    project_file: str | None
    instructions_file: str | None
    key: str = "mcpServers"
    names_the_transport: bool = False
    first_keys: Mapping[str, object] = field(default_factory=dict)  # the user's to change later


def _folder(environ: Environ, variable: str, *within_home: str) -> Path:
    return Path(environ.get(variable) or Path.home().joinpath(*within_home))


def _application_data(environ: Environ) -> Path:
    usual = {
        "win32": _folder(environ, "APPDATA", "AppData", "Roaming"),
        "darwin": Path.home() / "Library" / "Application Support",
    }
    return usual.get(sys.platform) or _folder(environ, "XDG_CONFIG_HOME", ".config")


def _claude_desktop(environ: Environ) -> Path:
    """On Windows it may be a packaged app, whose own copy of a file hides the usual one."""
    usual = _application_data(environ) / "Claude" / "claude_desktop_config.json"
    packages = _folder(environ, "LOCALAPPDATA", "AppData", "Local") / "Packages"
    own = [folder / usual.name for folder in packages.glob("Claude_*/LocalCache/Roaming/Claude")]
    return next((path for path in (*own, usual) if path.exists()), own[0] if own else usual)


CLIENTS = {
    "claude-code": Client(
        lambda environ: _folder(environ, "CLAUDE_CONFIG_DIR") / ".claude.json",
        ".mcp.json",
        "CLAUDE.md",
        names_the_transport=True,
    ),
    "claude-desktop": Client(_claude_desktop, None, None),
    "cursor": Client(lambda _: Path.home() / ".cursor/mcp.json", ".cursor/mcp.json", "AGENTS.md"),
    "vscode": Client(
        lambda environ: _application_data(environ) / "Code/User/mcp.json",
        ".vscode/mcp.json",
        ".github/copilot-instructions.md",
        key="servers",
        names_the_transport=True,
    ),
    "codex": Client(
        lambda environ: _folder(environ, "CODEX_HOME", ".codex") / "config.toml",
        ".codex/config.toml",
        "AGENTS.md",
        key="mcp_servers",
        first_keys={"env_vars": _NEEDED_VARIABLES},
    ),
    "gemini": Client(
        lambda environ: _folder(environ, "GEMINI_CLI_HOME") / ".gemini/settings.json",
        ".gemini/settings.json",
        "GEMINI.md",
    ),
}
