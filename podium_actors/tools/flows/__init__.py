"""The tools that run, write and validate flows."""
