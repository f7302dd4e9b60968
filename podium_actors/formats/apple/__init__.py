"""What Apple's tools print and take."""
