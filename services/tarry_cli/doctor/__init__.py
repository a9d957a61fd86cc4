"""`tarry doctor`. It only reads, and a check that fails does not stop the others."""

from collections.abc import Callable, Iterator

from sqlalchemy import Connection, Engine

from tarry.domain.errors import Refusal
from tarry.store import schema
from tarry_cli.doctor import database, surroundings, work
from tarry_cli.doctor.findings import Finding, Findings
from tarry_cli.installation import DATABASE_ERRORS, Installation

Checks = dict[str, Callable[[Connection], Findings]]
Report = Iterator[tuple[str, Finding]]

_OF_THE_SERVER: Checks = {
    "durability": database.durability,
    "clock": database.clock,
    "size": database.size,
}
_OF_THE_DATA: Checks = {
    "timescaledb": database.timescaledb,
    "deadlines": work.deadlines,
    "jobs": work.jobs,
    "sources": work.sources,
    "webhooks": work.webhooks,
}
_OF_THE_SURROUNDINGS = {
    "disk": surroundings.disk,
    "workers": surroundings.workers,
    "api": surroundings.api,
}


def examine(installation: Installation) -> Report:
    if installation.is_stopped:
        remedy = "Start it with `tarry up`, give another --data-dir, or set TARRY_DATABASE_URL."
        yield "tarry", Finding("FAULT", f"It is not running on {installation.data_dir}.", remedy)
        yield from (("disk", finding) for finding in surroundings.disk(installation))
        return
    try:
        with installation.database() as engine:
            yield from _examine_database(installation, engine)
    except Refusal as refusal:
        remedy = "See that PostgreSQL is running, and that TARRY_DATABASE_URL names it."
        seen, _, hint = str(refusal).partition("\n")
        yield "database", Finding("FAULT", seen, hint or remedy)
    for subject, check in _OF_THE_SURROUNDINGS.items():
        yield from ((subject, finding) for finding in check(installation))


def _examine_database(installation: Installation, engine: Engine) -> Report:
    def apply(checks: Checks) -> Report:
        for subject, check in checks.items():
            try:
                with engine.begin() as db:
                    db.exec_driver_sql("SET LOCAL statement_timeout = '10s'")
                    findings = list(check(db))
            except DATABASE_ERRORS as error:
                seen = f"It could not be checked: {installation.explain(error)}"
                findings = [Finding("FAULT", seen, "Look in PostgreSQL's log for the cause.")]
            yield from ((subject, finding) for finding in findings)

    with engine.begin() as db:
        findings = list(database.server(db, installation.is_embedded))
    yield from (("database", finding) for finding in findings)
    yield from apply(_OF_THE_SERVER)
    try:
        schema.check(engine)
    except Refusal as refusal:
        yield "schema", Finding("FAULT", str(refusal))
        return
    yield "schema", Finding("ok", f"Revision {schema.revisions()[-1]}.")
    yield from apply(_OF_THE_DATA)
