"""Checks of the database server."""

from datetime import UTC, datetime, timedelta

from rich.filesize import decimal
from sqlalchemy import Connection

from tarry.store import timescale, vitals
from tarry_cli.doctor.findings import Finding, Findings

_OLDEST_MAJOR = 15  # The first that can aggregate multiranges.
_CROWDED = 0.8
_MOST_SKEW = timedelta(seconds=2)

_NEEDED = {
    "fsync": "a power cut can lose acknowledged events and corrupt the database",
    "full_page_writes": "a power cut can corrupt the database",
    "autovacuum": "tables grow without end, and writes slow down",
}


def server(db: Connection, is_embedded: bool) -> Findings:
    state, version = vitals.server(db), vitals.setting(db, "server_version")
    allowed = int(vitals.setting(db, "max_connections") or 0)
    seen = f"PostgreSQL {version}, with {state.connections} of {allowed} connections in use."
    if int(vitals.setting(db, "server_version_num") or 0) < _OLDEST_MAJOR * 10_000:
        yield Finding("FAULT", seen, f"Move to PostgreSQL {_OLDEST_MAJOR} or newer.")
    elif state.connections > _CROWDED * allowed:
        yield Finding("warning", seen, "Raise max_connections, or run fewer copies of services.")
    else:
        yield Finding("ok", seen)
    if state.is_standby or vitals.setting(db, "transaction_read_only") == "on":
        remedy = "Name the primary server, and turn default_transaction_read_only off."
        yield Finding("FAULT", "It takes no writes.", remedy)
    if vitals.setting(db, "is_superuser") == "on" and not is_embedded:
        yield Finding("warning", "The role is a superuser.", "Use one that only owns the database.")


def durability(db: Connection) -> Findings:
    """Not `synchronous_commit`, which Tarry turns on for its own connections."""
    off = [name for name in _NEEDED if vitals.setting(db, name) == "off"]
    for name in off:
        remedy = f"Set {name} = on in postgresql.conf, and reload the server."
        yield Finding("FAULT", f"{name} is off, so {_NEEDED[name]}.", remedy)
    if not off:
        yield Finding("ok", f"{', '.join(_NEEDED)} are on.")


def clock(db: Connection) -> Findings:
    before, theirs, after = datetime.now(UTC), vitals.server(db).now, datetime.now(UTC)
    skew = max(before - theirs, theirs - after, timedelta(0))
    seen = f"The database's clock is {skew.total_seconds():.1f} s from this machine's."
    if skew > _MOST_SKEW:
        yield Finding("FAULT", seen, "Run NTP on both. Deadlines go by the database's clock.")
    else:
        yield Finding("ok", seen)


def size(db: Connection) -> Findings:
    yield Finding("ok", f"The database takes {decimal(vitals.size(db))}.")


def timescaledb(db: Connection) -> Findings:
    versions, licence = vitals.timescale_versions(db), vitals.setting(db, "timescaledb.license")
    if versions is None or vitals.setting(db, "timescaledb.disable_load") is None:
        yield Finding("ok", "Not loaded, so old positions are not compressed.")
        return
    if versions.installed is None or (licence == "timescale" and not timescale.has_aggregate(db)):
        yield Finding("warning", "The server offers more than is used.", "Run `tarry migrate`.")
        return
    if versions.installed != versions.offered:
        seen = f"The database has {versions.installed}, and the server {versions.offered}."
        yield Finding("warning", seen, "In `psql -X`, run ALTER EXTENSION timescaledb UPDATE.")
    if licence != "timescale":
        yield Finding("ok", f"{versions.installed}, Apache edition, which does not compress.")
        return
    yield Finding("ok", f"{versions.installed}, Community edition.")
    yield from _compression(db)


def _compression(db: Connection) -> Findings:
    jobs = vitals.compression_jobs(db)
    if not jobs:
        remedy = "Run SELECT add_compression_policy('positions', interval '1 day')."
        yield Finding("warning", "No job compresses old positions.", remedy)
    for job in jobs:
        if not job.scheduled:
            remedy = f"Run SELECT alter_job({job.id}, scheduled => true)."
            yield Finding("warning", "Compression is paused.", remedy)
        elif job.failed:
            remedy = "The cause is in timescaledb_information.job_errors."
            yield Finding("FAULT", "Compression failed when it last ran.", remedy)
        elif job.overdue:
            remedy = "Raise timescaledb.max_background_workers and max_worker_processes."
            yield Finding("FAULT", "Compression is more than an hour overdue.", remedy)
