"""The ways in. Each only translates to and from `tools.dispatch`."""
