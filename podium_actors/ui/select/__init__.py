"""The one selector engine."""
