"""Adding the server to a client's configuration, and taking it out."""
