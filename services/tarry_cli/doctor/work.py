"""Checks that what should be happening is: deadlines, jobs, posts and deliveries."""

from datetime import timedelta

from sqlalchemy import Connection

from tarry.store import vitals
from tarry_cli.doctor.findings import Finding, Findings, listed

_LATE = timedelta(seconds=30)
_UNATTENDED = timedelta(minutes=10)
_LONG = timedelta(hours=6)
_DAY = timedelta(days=1)


def deadlines(db: Connection) -> Findings:
    if late := vitals.sites_past_a_deadline(db, _LATE):
        seen = f"Overdue at {listed(late)}, so long stays and silent sources raise no alert."
        yield Finding("FAULT", seen, "Start the alerting service, or read its log.")
    else:
        yield Finding("ok", "None is overdue.")


def jobs(db: Connection) -> Findings:
    first = vitals.first_jobs(db)
    stuck = [job for job in first if not job.has_worker and job.age > _UNATTENDED]
    slow = [job for job in first if job.has_worker and job.age > _LONG]
    failed = vitals.failed_jobs(db, _DAY)
    if not (stuck or slow or failed):
        yield Finding("ok", "None is stuck, and none has failed in the last day.")
    for found, finding in (
        (
            stuck,
            Finding(
                "FAULT",
                "No worker has taken",
                "Start the training service, and start or add workers.",
            ),
        ),
        (slow, Finding("warning", "Unfinished after hours", "DELETE /v1/jobs/ID ends one.")),
        (failed, Finding("warning", "Failed", "GET /v1/sites/SITE/jobs gives the cause.")),
    ):
        if found:
            names = listed([f"{job.kind} at {job.site}" for job in found])
            yield finding._replace(seen=f"{finding.seen}: {names}.")


def sources(db: Connection) -> Findings:
    known = vitals.sources(db)
    silent = [each.name for each in known if each.silent]
    quiet = [each.name for each in known if not each.has_heartbeat and each.unheard > _DAY]
    if silent:
        remedy = "Check each one's power, network and key. Delete any that is gone for good."
        yield Finding("FAULT", f"Past their heartbeat: {listed(silent)}.", remedy)
    if quiet:
        remedy = "If one should be posting, give it a `heartbeat`, and its silence raises an alert."
        yield Finding("warning", f"Unheard for over a day: {listed(quiet)}.", remedy)
    if not (silent or quiet):
        yield Finding("ok", f"None of {len(known)} is silent.")


def webhooks(db: Connection) -> Findings:
    if failing := vitals.failing_webhooks(db):
        remedy = "GET /v1/webhooks/ID gives the cause. Mend it, then POST /v1/webhooks/ID/retry."
        yield Finding("FAULT", f"Not delivering: {listed(failing)}.", remedy)
    else:
        yield Finding("ok", "None is failing.")
