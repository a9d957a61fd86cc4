"""Learns a scene from its tracks. Only `autoencoder`, and what imports it, needs torch."""
