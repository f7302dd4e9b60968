"""Analysing and driving Rive, and the test kit."""
