"""What a recording holds, and what is worked out from it."""
