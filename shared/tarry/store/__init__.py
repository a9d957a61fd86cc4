"""The schema and all SQL."""
