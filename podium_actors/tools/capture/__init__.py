"""The tools that record a journey and assert on its traffic."""
