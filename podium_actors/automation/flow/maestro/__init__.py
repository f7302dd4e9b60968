"""Maestro's YAML, compiled to our steps."""
