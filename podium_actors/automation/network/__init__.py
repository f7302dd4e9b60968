"""A device's HTTP traffic: heard, mocked and replayed."""
