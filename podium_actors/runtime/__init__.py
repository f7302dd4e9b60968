"""Asyncio actors on Pykka, their supervision, events, threads and child processes."""
