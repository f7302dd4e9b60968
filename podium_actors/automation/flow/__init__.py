"""Flows: trees of steps with conditions, loops and variables, and how they run."""
