"""Serves visits, window metrics, tracks, occupancy and heat maps."""
