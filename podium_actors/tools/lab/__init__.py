"""Devices on other machines. Nothing here is imported without `PODIUM_NATS_URL`."""
