"""Rive files: reading, inventory, advice, contracts and the report page."""
