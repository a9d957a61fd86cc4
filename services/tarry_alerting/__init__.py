"""Rules, deadlines and the alert feed."""
