"""Measures the learned rules on public data and on the simulator: `python -m eval`."""
