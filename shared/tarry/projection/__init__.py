"""One write to a site: events in, and visits and alerts out, in a single transaction.

Ingestion, deadlines, rebuilds and changes of configuration all go through `writer.Writer`.
"""
