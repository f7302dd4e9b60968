"""What Android and its tools print and store."""
