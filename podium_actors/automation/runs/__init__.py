"""Runs that leave a trace: on one device, as a matrix, or as a scenario."""
