"""Webhooks: the feed, pushed to receivers that the operator allows."""
