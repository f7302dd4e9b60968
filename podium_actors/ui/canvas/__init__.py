"""The objects drawn on a canvas, and which of them a word means."""
