"""WireMock's mappings and fixtures: written from traffic, and answered from."""
