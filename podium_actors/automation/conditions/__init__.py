"""A device's conditions and events, and putting back what was changed."""
