"""A seeded simulation of the office in Le, Grall-Maes and Beauseroy (ICPRAM 2018)."""

from tarry.simulator.attacks import Attack
from tarry.simulator.office import Day, Office, simulate

__all__ = ["Attack", "Day", "Office", "simulate"]
