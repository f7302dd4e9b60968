"""Finding the form on a screen, and planning how to fill it."""
