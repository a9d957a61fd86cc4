"""Kills Tarry's processes at random under load, and counts what went wrong."""
