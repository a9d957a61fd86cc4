"""Serves visits and window metrics."""
