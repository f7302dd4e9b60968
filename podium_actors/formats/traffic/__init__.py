"""HTTP exchanges, and the forms in which they come and go."""
