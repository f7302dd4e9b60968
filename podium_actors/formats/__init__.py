"""What outside programs print and store, parsed. No I/O."""
