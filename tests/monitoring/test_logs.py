"""Logs say what went wrong, and never who was where."""

import json
import logging
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tarry import logs
from tests.api import SQUARE, bearer, day, ok, refused, samples, stay
from tests.monitoring.watching import lines, log_text
from tests.running import ADMIN_KEY, eventually

TRACK, X = "badge-of-alice", 7.654321


def formatted(name, message, *args, error=None):
    exc_info = error and (type(error), error, error.__traceback__)
    record = logging.LogRecord(name, logging.ERROR, "", 1, message, args, exc_info)
    return logs.formatter("test").format(record)


@pytest.fixture
def break_(tarry, site):
    """Make one statement on a table fail for this site, with an error that quotes a person."""

    def break_(statement, condition):
        [(site_id,)] = tarry.sql("SELECT id FROM sites WHERE name = %s", site.name)
        tarry.sql(f"""
            CREATE FUNCTION quote() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                RAISE check_violation USING MESSAGE = '{TRACK}', DETAIL = 'Row: {X}'; END $$;
            CREATE TRIGGER quote BEFORE {statement} FOR EACH ROW
                WHEN (new.site_id = {site_id} AND {condition}) EXECUTE FUNCTION quote()""")

    yield break_
    tarry.sql("DROP FUNCTION quote CASCADE")


def test_a_sane_request_id_is_kept_and_any_other_replaced(http):
    def echoed(id_, path="/healthz"):
        return http.get(path, headers={"X-Request-Id": id_}).headers["X-Request-Id"]

    assert echoed("trace-1.a") == echoed("trace-1.a", "/v1/nothing") == "trace-1.a"
    made = {echoed(each) for each in ("", 'a" "b', "a" * 101, b"\xe9")}
    assert len(made) == 4
    assert all(re.fullmatch("[0-9a-f]{16}", each) for each in made)


def test_ingestion_that_goes_well_writes_no_line(tarry, site):
    site.post(samples("P", (1, 1), 0))
    site.request("GET", "/zones/missing")
    [line] = eventually(lambda: lines(tarry, "api", site=site.name))
    assert (line["route"], line["status"]) == ("/v1/sites/{site}/zones/{zone}", 404)


def test_a_fault_is_logged_under_the_id_in_its_answer_without_what_postgres_quoted(
    tarry, site, break_
):
    break_("UPDATE ON site_states", "new.revision > old.revision")
    answer = site.request("POST", "/positions", samples(TRACK, (X, X), 0))
    refused(answer, 500)
    id_ = answer.json()["request_id"]
    assert answer.headers["X-Request-Id"] == id_
    [line] = eventually(lambda: lines(tarry, "api", request_id=id_))
    assert (line["level"], line["site"], line["process"]) == ("error", site.name, "all")
    error = line["exceptions"][0]
    assert (error["type"], error["sqlstate"]) == ("psycopg.errors.CheckViolation", "23514")
    assert any(frame.startswith("tarry.store.visits:") for frame in error["frames"])

    site.request("GET", f"/tracks/{TRACK}", track=TRACK)
    site.http.get("/v1/sites", params={"key": ADMIN_KEY}, headers=bearer("mistyped-key"))
    ok(site.http.get("/healthz"))
    for secret in (TRACK, str(X), ADMIN_KEY, "mistyped-key"):
        assert secret not in log_text(tarry, "api")


def test_a_jobs_lines_carry_its_id_and_its_fault_quotes_nobody(tarry, site, break_):
    site.zone(polygon=SQUARE)
    site.post(stay(TRACK, 0, 20))
    break_("UPDATE ON jobs", "new.status = 'succeeded'")
    job = ok(site.request("POST", "/backtests", {"from": day(0), "to": day(0)}))["id"]
    assert site.job(job)["status"] == "failed"
    started, ended, fault = lines(tarry, "worker", job_id=job)
    assert (started["kind"], ended["outcome"]) == ("backtest", "failed")
    assert "23514" in [each.get("sqlstate") for each in fault["exceptions"]]
    assert TRACK not in log_text(tarry, "worker")


def test_no_way_of_logging_an_exception_shows_its_message():
    cause = KeyError(TRACK)
    error = ExceptionGroup(TRACK, [ValueError(X)])
    error.__cause__ = cause
    celerys = "Task %(name)s raised unexpected: %(exc)s", {"name": "n", "exc": repr(cause)}
    said = [
        formatted("tarry", "Failed.", error=error),
        formatted("tarry", "Failed: %r", cause),
        formatted("tarry", cause),
        formatted("celery.app.trace", *celerys, error=cause),
        formatted("asyncio", f"Never retrieved\nfuture: <Task exception={cause!r}>", error=cause),
        formatted("asyncio", f"Exception in callback store({TRACK!r})", error=cause),
    ]
    for line in said:
        assert "KeyError" in line
        assert TRACK not in line
        assert str(X) not in line


@given(st.text(st.characters() | st.sampled_from('\n\r"\x1b\x85\u2028\ud800')))
def test_no_text_can_forge_a_line(text):
    line = formatted("tarry", "%s", text)
    assert line.isascii()
    assert line.isprintable()
    assert json.loads(line)["level"] == "error"


def test_a_flood_of_one_warning_is_cut_short_but_no_fault_is_lost():
    repeats = logs.Repeats()

    def passed(level, time):
        record = logging.makeLogRecord({"levelno": level, "created": time})
        return sum(repeats.filter(record) for _ in range(100))

    assert passed(logging.WARNING, 1) == passed(logging.WARNING, 2) == logs.MAX_REPEATS_A_SECOND
    assert passed(logging.ERROR, 2) == 100
