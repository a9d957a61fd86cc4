"""Takes positions and zone events from cameras and card readers."""
