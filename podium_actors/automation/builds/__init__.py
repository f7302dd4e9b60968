"""Building an app, or running its unit tests, with the project's own build tool."""
