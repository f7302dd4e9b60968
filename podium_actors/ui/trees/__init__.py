"""Each backend's tree as a `Screen`."""
