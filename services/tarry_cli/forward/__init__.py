"""Carries messages from an MQTT broker to Tarry."""
