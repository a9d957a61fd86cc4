"""The `tarry` command: the only place that wires services together."""
