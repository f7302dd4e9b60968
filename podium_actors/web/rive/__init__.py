"""Rive instances in a page."""
