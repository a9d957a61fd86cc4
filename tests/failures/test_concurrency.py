"""Several copies at work on one database."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from tarry.store.database import connect, run
from tests.api import Site, ok, stay
from tests.running import scratch_database


@pytest.mark.slow
def test_the_feed_neither_skips_nor_repeats_under_writers_on_many_sites_and_copies(rig, http):
    copies = [rig.url, rig.serve("ingestion")]
    sites = [Site(http, f"site-{number}").put().usual() for number in range(4)]
    # Dawdling between drawing an id and committing it lets writers overtake, if they can at all.
    rig.sql("""
        CREATE FUNCTION dawdle() RETURNS trigger LANGUAGE plpgsql
            AS 'BEGIN PERFORM pg_sleep(random() / 50); RETURN NULL; END';
        CREATE TRIGGER dawdle AFTER INSERT ON feed EXECUTE FUNCTION dawdle()""")

    def write(site, copy):
        url, source = f"{copies[copy]}{site.path}/positions", {"source": f"camera-{copy}"}
        for number in range(15):
            ok(http.post(url, params=source, json=stay(f"{copy}-{number}", 60 * number, 20)))

    read, cursor, finished = [], "", False
    with ThreadPoolExecutor(8) as threads:
        writers = [threads.submit(write, site, copy) for site in sites for copy in (0, 1)]
        while not finished:
            finished = all(writer.done() for writer in writers)
            page = ok(http.get("/v1/alerts/feed", params={"after": cursor}))
            read, cursor = read + page["items"], page["next_cursor"]
    assert [writer.exception() for writer in writers] == [None] * 8
    assert [(record["id"],) for record in read] == rig.sql("SELECT id FROM feed ORDER BY id")
    assert len({(record["site"], record["track"]) for record in read}) == len(read) == 8 * 15


def test_commits_are_durable_even_where_the_server_s_default_says_otherwise(rig):
    with scratch_database(rig.database_url) as url:
        name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
        rig.sql(f"ALTER DATABASE {name} SET synchronous_commit = off")
        engine = connect(url)
        with engine.begin() as db:
            assert run(db, "SHOW synchronous_commit").fetchall() == [("on",)]
        engine.dispose()
