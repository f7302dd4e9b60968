"""Devices: who may write to one, how they are found, and what each can do."""
