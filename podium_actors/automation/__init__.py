"""What an agent means by a step: aim, wait, act once, and check."""
