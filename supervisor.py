"""Starts the supervision tree and serves MCP on stdio, from a checkout."""

import sys

from podium_actors.frontends.cli import main

if __name__ == "__main__":
    sys.exit(main())
