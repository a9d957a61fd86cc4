"""Movement patterns: how a learned scene scores tracks and windows, with NumPy alone."""
