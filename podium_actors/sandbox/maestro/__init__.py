"""The `maestro` program, which drives iOS and Android stand-ins alike."""
