"""The tools for a project's configuration and saved flows."""
