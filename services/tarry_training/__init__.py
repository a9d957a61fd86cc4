"""Jobs, and the Celery workers that run them: trainings, back-tests and rebuilds."""
