"""What the ingestion service tells Prometheus."""

from prometheus_client import Counter, Gauge, Histogram

from tarry.web.observer import SECONDS

_EVENTS = Counter("tarry_events", "Positions and zone events, by their outcome.", ["outcome"])
ACCEPTED, DUPLICATE, REJECTED = map(_EVENTS.labels, ("accepted", "duplicate", "rejected"))

WAITING = Gauge("tarry_writes_waiting", "Requests in line for their site's next transaction.")
WRITES = Histogram("tarry_write_seconds", "A transaction, with its commit.", buckets=SECONDS)
