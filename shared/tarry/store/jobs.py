"""Jobs. A site's run one at a time and in order, so a training sees the rebuild before it."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, Literal

from sqlalchemy import Connection, Row, Select, func, insert, select, text, update

from tarry.store.locks import Lock
from tarry.store.tables import jobs, sites

Kind = Literal[
    "training", "nightly", "refit", "backtest", "rebuild", "naming", "retention", "erasure"
]
Status = Literal["queued", "running", "succeeded", "failed"]

_UNFINISHED = text("status IN ('queued', 'running')")


def add(db: Connection, site_id: int, kind: Kind, request: Mapping[str, object]) -> str:
    statement = insert(jobs).values(site_id=site_id, kind=kind, request=request)
    return str(db.scalar(statement.returning(jobs.c.id)))


def request_rebuild(db: Connection, site_id: int) -> str:
    """One that is under way starts again instead, so many changes in a row cost one rebuild.

    The caller holds the site's lock, as does each step of a rebuild.
    """
    under_way = update(jobs).where(jobs.c.site_id == site_id, jobs.c.kind == "rebuild", _UNFINISHED)
    restarted = db.scalar(under_way.values(bookmark=None, progress=0).returning(jobs.c.id))
    return restarted or add(db, site_id, "rebuild", {})


def request_once(db: Connection, site_id: int, kind: Kind) -> None:
    """Queue a job that takes no request, unless the queue already ends with one."""
    last = select(jobs.c.kind, jobs.c.status).where(jobs.c.site_id == site_id)
    if db.execute(last.order_by(jobs.c.number.desc()).limit(1)).first() != (kind, "queued"):
        add(db, site_id, kind, {})


def unfinished(
    db: Connection, site_id: int, kind: Kind, request: Mapping[str, object]
) -> str | None:
    """The id of such a job whose request has these fields, if one is queued or running."""
    same = select(jobs.c.id).where(jobs.c.site_id == site_id, jobs.c.kind == kind, _UNFINISHED)
    job_id: str | None = db.scalar(same.where(jobs.c.request.contains(request)))
    return job_id


def _with_site(*leave_out: str) -> Select[Any]:
    columns = [column for column in jobs.c if column.name not in leave_out]
    return select(*columns, sites.c.name.label("site")).join(sites, sites.c.id == jobs.c.site_id)


def get(db: Connection, job_id: str) -> Row[Any] | None:
    return db.execute(_with_site().where(jobs.c.id == job_id)).first()


def page(
    db: Connection, site_id: int, kind: Kind | None, before: int | None, limit: int | None
) -> list[Row[Any]]:
    """Newest first, and without their results."""
    query = _with_site("result").where(jobs.c.site_id == site_id)
    if kind is not None:
        query = query.where(jobs.c.kind == kind)
    if before is not None:
        query = query.where(jobs.c.number < before)
    return list(db.execute(query.order_by(jobs.c.number.desc()).limit(limit)))


def delete(db: Connection, job_id: str) -> None:
    db.execute(jobs.delete().where(jobs.c.id == job_id))


def claim_to_send(db: Connection, again_after: timedelta) -> list[int]:
    """The sites that have work and no worker, unless one was called a moment ago."""
    return list(
        db.scalars(
            text("""
                UPDATE jobs SET sent_at = now()
                WHERE id IN (
                    SELECT id FROM jobs
                    WHERE id IN (SELECT DISTINCT ON (site_id) id FROM jobs
                                 WHERE status IN ('queued', 'running') ORDER BY site_id, number)
                      AND (sent_at IS NULL OR sent_at < now() - :again_after)
                      AND NOT EXISTS (
                          SELECT FROM pg_locks
                          WHERE locktype = 'advisory' AND classid = :lock AND objid = site_id::oid
                            AND database = (SELECT oid FROM pg_database
                                            WHERE datname = current_database()))
                    FOR UPDATE SKIP LOCKED)
                RETURNING site_id"""),
            {"again_after": again_after, "lock": Lock.JOBS.value},
        )
    )


def start_next(db: Connection, site_id: int) -> Row[Any] | None:
    """The caller holds the site's job lock, so a job marked as running has lost its worker."""
    first = select(jobs.c.id).where(jobs.c.site_id == site_id, _UNFINISHED).order_by(jobs.c.number)
    if (job_id := db.scalar(first.limit(1))) is None:
        return None
    change(db, job_id, status="running", attempts=jobs.c.attempts + 1)
    return get(db, job_id)


def change(db: Connection, job_id: str, **values: object) -> bool:
    """False if the job has been deleted."""
    return bool(db.execute(update(jobs).where(jobs.c.id == job_id).values(**values)).rowcount)


def succeed(db: Connection, job_id: str, result: object) -> bool:
    return change(db, job_id, status="succeeded", progress=1, result=result, finished_at=func.now())


def fail(db: Connection, job_id: str, error: str) -> None:
    change(db, job_id, status="failed", error=error, finished_at=func.now())
