"""Measures Tarry beside its references, in one run on one database."""
