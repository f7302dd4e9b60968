"""One MCP server through which coding agents drive mobile apps, on many devices at once."""

from podium_actors.version import __version__

__all__ = ["__version__"]
