"""A screen as an agent reads it."""
