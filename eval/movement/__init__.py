"""Measures the movement rule: `python -m eval movement`."""
