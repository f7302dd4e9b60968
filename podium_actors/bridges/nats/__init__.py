"""NATS, with JetStream. Only a lab imports it."""
