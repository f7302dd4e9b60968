"""The server on a port: MCP, the plain bridge, and what the dashboard is served through."""
