"""The tools from Python, with or without asyncio."""
