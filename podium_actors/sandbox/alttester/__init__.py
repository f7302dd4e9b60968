"""A stand-in for AltTester Desktop and the games that join it. It imports aiohttp."""
