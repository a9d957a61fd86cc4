"""Looks at the database itself."""

from tarry.store import jobs
from tarry_training.worker import run_site_jobs
from tests.api import ok

_COLUMNS = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = 'public' AND data_type IN ('text', 'json', 'jsonb', 'ARRAY', 'bytea')"""


def holding(tarry, pattern):
    """Every text and JSON column, of every table, in which a regular expression is found."""
    searches = [
        f"""(SELECT '{table}.{column}' FROM {table} WHERE "{column}"::text ~ asked LIMIT 1)"""
        for table, column in tarry.sql(_COLUMNS)
    ]
    sql = (
        f"SELECT found.* FROM (SELECT %s::text AS asked) AS _, LATERAL ({' UNION '.join(searches)})"
    )
    return {name for (name,) in tarry.sql(f"{sql} AS found", pattern)}


def compress(sql):
    """The whole log of positions, if the server can."""
    if sql("SELECT to_regclass('visit_minutes')") != [(None,)]:
        sql("SELECT compress_chunk(chunk) FROM show_chunks('positions') AS chunk")


def erase(site, **subject):
    return site.result(ok(site.request("POST", "/erasures", subject))["id"])


def run_job(site, kind, request=None):
    """For an offline site, and in this process. Return the job as it ended."""
    with site.writing() as write:
        job_id = jobs.add(write.db, write.site.id, kind, request or {})
    run_site_jobs(site.writer, write.site.id)
    with site.writer.engine.begin() as db:
        return jobs.get(db, job_id)
