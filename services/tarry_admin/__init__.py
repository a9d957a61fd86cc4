"""Sites, zones, sources, rosters and keys."""
