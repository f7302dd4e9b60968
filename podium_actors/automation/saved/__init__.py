"""Projects: their configuration, saved flows, variables and waypoints."""
