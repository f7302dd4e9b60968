"""`podium-actors install`: adding the server to a client's configuration, and taking it out."""
