"""One module for each outside protocol."""
