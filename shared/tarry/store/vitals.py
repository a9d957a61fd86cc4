"""What shows whether a database, and the processes that work from it, are well."""

from datetime import timedelta
from typing import Any

from sqlalchemy import Connection, Row, text

from tarry.store.locks import Lock


def _rows(db: Connection, sql: str, **values: object) -> list[Row[Any]]:
    return list(db.execute(text(sql), values))


def setting(db: Connection, name: str) -> str | None:
    value: str | None = db.scalar(text("SELECT current_setting(:name, true)"), {"name": name})
    return value


def server(db: Connection) -> Row[Any]:
    sql = """SELECT clock_timestamp() AS now, pg_is_in_recovery() AS is_standby,
                    (SELECT sum(numbackends) FROM pg_stat_database) AS connections"""
    return _rows(db, sql)[0]


def size(db: Connection) -> int:
    return int(db.scalar(text("SELECT pg_database_size(current_database())")))


def timescale_versions(db: Connection) -> Row[Any] | None:
    sql = """SELECT installed_version AS installed, default_version AS offered
             FROM pg_available_extensions WHERE name = 'timescaledb'"""
    return db.execute(text(sql)).first()


def compression_jobs(db: Connection) -> list[Row[Any]]:
    sql = """SELECT job_id AS id, scheduled, last_run_status = 'Failed' AS failed,
                    job_status <> 'Running' AND jobs.next_start > '-infinity'
                        AND jobs.next_start < now() - interval '1 hour' AS overdue
             FROM timescaledb_information.jobs
             LEFT JOIN timescaledb_information.job_stats USING (job_id)
             WHERE proc_name = 'policy_compression'"""
    return _rows(db, sql)


def sites_past_a_deadline(db: Connection, by: timedelta) -> list[str]:
    sql = """SELECT name FROM sites JOIN site_states ON site_id = id
             WHERE wake_at < now() - :by ORDER BY name"""
    return [name for (name,) in _rows(db, sql, by=by)]


def first_jobs(db: Connection) -> list[Row[Any]]:
    """The unfinished job at the head of each site's queue."""
    sql = """SELECT DISTINCT ON (name) name AS site, kind, now() - created_at AS age,
                    EXISTS (SELECT FROM pg_locks JOIN pg_database ON pg_database.oid = database
                            WHERE datname = current_database() AND locktype = 'advisory'
                              AND classid = :lock AND objid = site_id::oid) AS has_worker
             FROM jobs JOIN sites ON sites.id = site_id
             WHERE status IN ('queued', 'running') ORDER BY name, number"""
    return _rows(db, sql, lock=Lock.JOBS.value)


def failed_jobs(db: Connection, within: timedelta) -> list[Row[Any]]:
    """Those that no job of the same site and kind has followed."""
    sql = """SELECT name AS site, kind
             FROM (SELECT DISTINCT ON (site_id, kind) site_id, kind, status FROM jobs
                   WHERE finished_at > now() - :within ORDER BY site_id, kind, number DESC) AS last
             JOIN sites ON id = site_id WHERE status = 'failed' ORDER BY name, kind"""
    return _rows(db, sql, within=within)


def sources(db: Connection) -> list[Row[Any]]:
    sql = """SELECT sites.name || '/' || sources.name AS name, silent, now() - heard AS unheard,
                    sources.settings ->> 'heartbeat' IS NOT NULL AS has_heartbeat
             FROM sources JOIN sites ON sites.id = site_id WHERE NOT deleted ORDER BY 1"""
    return _rows(db, sql)


def failing_webhooks(db: Connection) -> list[str]:
    """Their ids. A URL may hold a secret."""
    sql = """SELECT webhooks.id::text FROM webhooks JOIN keys ON keys.id = key_id
             WHERE disabled OR failures > 0 OR revoked OR expires_at < now() ORDER BY 1"""
    return [id_ for (id_,) in _rows(db, sql)]
