"""Lint, measuring and accessibility checks."""
