"""The tools: each declared once, and all reached through `dispatch`."""
