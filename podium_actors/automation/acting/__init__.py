"""Acting on a screen: aim, wait, touch or type once, and look for the effect."""
