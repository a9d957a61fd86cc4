"""Thresholds set by a budget of false alerts.

A value becomes a score: its distance above what is usual for its slot and kind of day. Every
training day is scored as if it were new, and the tail of those scores says how often each score
comes by chance. `model` is the result, in plain Python; `fit` makes it, and needs SciPy.
"""
