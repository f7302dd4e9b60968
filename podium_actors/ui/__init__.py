"""Screens as data: elements, selectors, and what a finger can reach. No I/O."""
