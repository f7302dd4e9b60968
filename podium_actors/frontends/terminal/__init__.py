"""The verbs of the command line. Each run is a new process, so these import little."""
