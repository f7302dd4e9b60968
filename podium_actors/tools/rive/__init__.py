"""The Rive tools."""
