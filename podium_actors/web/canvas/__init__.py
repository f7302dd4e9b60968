"""Reading the scene graph of a canvas library, through scripts that run in its page."""
