"""How rare a score is, and from where on it raises an alert."""

from typing import NamedTuple

import numpy as np


class Rarity(NamedTuple):
    threshold: float
    scores: tuple[float, ...]
    log_days: tuple[float, ...]

    def days(self, score: float) -> float:
        """Once in how many days chance gives such a score."""
        return float(np.exp(np.interp(score, self.scores, self.log_days)))
