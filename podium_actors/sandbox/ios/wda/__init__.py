"""WebDriverAgent."""
