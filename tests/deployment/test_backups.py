"""`tarry backup` and `tarry restore`."""

import random
import stat
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from zipfile import ZipFile

import psycopg
import pytest
from rich.progress import Progress

from tarry.domain.errors import Conflict, Invalid, NotFound, Refusal
from tarry.projection.writer import Writer
from tarry.store import catalog, feed, keys, metrics, schema, snapshots, timescale
from tarry.store.database import connect
from tarry_cli import backups
from tarry_cli.installation import Installation
from tarry_cli.stack import Servers, env_file
from tests.commands.running import command, complaint, output
from tests.deployment.revisions import move_to_a_later_release, sql
from tests.projection.offline import OfflineSite, strip
from tests.running import scratch_database

LIMIT = {"long": {"kind": "limit", "zone": "z", "metric": "max_duration", "limit": 15}}
COMPRESS = "SELECT compress_chunk(chunk) FROM show_chunks('positions') AS chunk"


def loiter(site, track, start):
    site.positions([("camera", [(track, start + second, 5) for second in range(21)])])
    site.wait(60)


def furnish(engine):
    schema.migrate(engine)
    site = OfflineSite(Writer(engine)).configure({"z": strip(0, 10), "door": {}}, LIMIT)
    loiter(site, "é\t'\\N", 0)
    site.events([("door", [("badge", 5, "door", "enter"), ("badge", 50, "door", "exit")])])
    return site


def moved(site, engine):
    """The same site, in another database."""
    there = OfflineSite.__new__(OfflineSite)
    vars(there).update(vars(site), writer=Writer(engine))
    return there


def is_continuous(engine):
    with engine.begin() as db:
        return timescale.has_aggregate(db)


def contents(engine):
    with engine.begin() as db:
        names = set(catalog.tables(db)) - {"stale_hours"}
    return {name: sorted(sql(engine, f"SELECT {name}::text FROM {name}")) for name in names}


def back_up(engine, path):
    with backups.drafting(path) as draft:
        backups.back_up(engine, draft, Progress(disable=True))
    return path


def restore(path, engine):
    return backups.restore(engine, backups.Archive(path), Progress(disable=True))


@pytest.fixture(scope="module")
def saved(server_url, tmp_path_factory):
    """A backup, with the site that it holds and all its rows."""
    with scratch_database(server_url) as url:
        engine = connect(url)
        site = furnish(engine)
        if is_continuous(engine):
            metrics.refresh(engine)
            assert sql(engine, COMPRESS)
        path = back_up(engine, tmp_path_factory.mktemp("saved") / "tarry.backup")
        rows = contents(engine)
        engine.dispose()
    return path, site, rows


def test_everything_comes_back_and_metrics_are_right_at_once(saved, new_database):
    path, site, rows = saved
    engine = new_database()
    assert restore(path, engine) == []
    assert contents(engine) == rows
    assert all(rows[name] for name in ("positions", "zone_events", "visits", "feed", "alerts"))
    for _ in range(2):
        assert moved(site, engine).metric("z", "max_duration", 3600, 3600, 3600)[0][2] == 20
        metrics.refresh(engine)

    with pytest.raises(Exception, match="foreign key"):
        sql(engine, "INSERT INTO activity VALUES (-1, now())")


def test_no_id_is_given_twice_even_in_a_copy_of_an_untouched_copy(saved, new_database, tmp_path):
    restore(saved[0], first := new_database())
    restore(back_up(first, tmp_path / "backup"), second := new_database())
    for engine in (first, second):
        furnish(engine)
        assert sql(engine, "SELECT id FROM sites ORDER BY id") == [(1,), (2,)]


def test_a_cursor_from_after_the_backup_misses_no_new_alert(new_database, tmp_path):
    site = furnish(old := new_database())
    path = back_up(old, tmp_path / "backup")
    for n in range(3):
        loiter(site, f"lost-{n}", 100 + 100 * n)
    [(cursor,)] = sql(old, "SELECT max(id) FROM feed")

    for track in ("after-one-restore", "after-another"):
        restore(path, engine := new_database())
        loiter(moved(site, engine), track, 1000)
        with engine.begin() as db:
            entries = feed.read(db, None, cursor, 10)
        assert (entries[0].record.action, entries[0].record.alert.finding.track) == (
            "opened",
            track,
        )
        cursor = entries[-1].id
    assert cursor < 2**53  # JavaScript still reads it exactly.


def test_it_is_one_moment_while_writing_and_compression_go_on(new_database, tmp_path, monkeypatch):
    site, count = furnish(engine := new_database()), snapshots.count
    before, starts = contents(engine), iter(range(100, 10_000, 100))

    def count_late(*arguments):
        loiter(site, f"meanwhile-{(start := next(starts))}", start)
        if start == 100 and is_continuous(engine):
            with psycopg.connect(engine.address) as db, suppress(psycopg.errors.LockNotAvailable):
                db.execute("SET lock_timeout = '300ms'")
                db.execute(COMPRESS)
        return count(*arguments)

    monkeypatch.setattr(snapshots, "count", count_late)
    restore(back_up(engine, tmp_path / "backup"), target := new_database())
    assert contents(target) == before != contents(engine)


def test_it_opens_in_a_later_release_but_not_the_other_way(
    saved, new_database, monkeypatch, tmp_path
):
    with monkeypatch.context() as later:
        move_to_a_later_release(later, tmp_path)
        schema.migrate(engine := new_database())
        sql(engine, "DELETE FROM site_counts")
        restore(saved[0], engine)
        schema.check(engine)
        assert sql(engine, "SELECT sites FROM site_counts") == [(1,)]
        assert len(sql(engine, "SELECT record FROM feed")) == len(saved[2]["feed"])

        # Nothing names the new table, and it is found all the same.
        restore(newer := back_up(engine, tmp_path / "newer"), again := new_database())
        assert sql(again, "SELECT sites FROM site_counts") == [(1,)]
    with pytest.raises(Conflict, match=r"newer Tarry \(.*schema later"):
        backups.Archive(newer)


def test_a_fresh_installation_takes_it_and_a_used_one_refuses(saved, new_database):
    path, _, rows = saved
    schema.migrate(engine := new_database())
    with engine.begin() as db:
        keys.set_first(db, "made at the first start")

    def restored(_):
        with suppress(Conflict):
            return restore(path, engine) == []

    with ThreadPoolExecutor() as pool:
        assert set(pool.map(restored, range(2))) == {True, None}
    with pytest.raises(Conflict, match=r"already has data \(in .*positions"):
        restore(path, engine)
    assert contents(engine) == rows


def test_a_file_with_any_damage_is_refused_or_reads_the_same(saved, tmp_path):
    def read(path):
        archive = backups.Archive(path)
        tables = archive.manifest.tables
        return archive.manifest, [b"".join(archive.blocks(name, float)) for name in tables]

    whole, expected = saved[0].read_bytes(), read(saved[0])
    chance, path, refusals = random.Random(0), tmp_path / "damaged", 0
    for place in [0, len(whole) - 1, *chance.sample(range(len(whole)), 150)]:
        path.write_bytes(whole[:place])
        with pytest.raises(Invalid, match="cut short"):
            backups.Archive(path)
        flipped = whole[place] ^ 1 << chance.randrange(8)
        path.write_bytes(whole[:place] + bytes([flipped]) + whole[place + 1 :])
        try:
            assert read(path) == expected
        except Refusal:
            refusals += 1
    assert refusals > 75


def test_a_restore_that_fails_midway_leaves_the_target_as_it_was(saved, new_database, tmp_path):
    with ZipFile(saved[0]) as good, ZipFile(tmp_path / "bad", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name.replace("/visits.", "/silences.")))
    schema.migrate(engine := new_database())
    with engine.begin() as db:
        keys.set_first(db, "key")
    before = contents(engine)
    with pytest.raises(Invalid, match="visits has 0 rows"):
        restore(tmp_path / "bad", engine)
    assert contents(engine) == before


def test_a_backup_that_fails_leaves_no_file_and_spares_the_last_one(new_database, tmp_path):
    (path := tmp_path / "backup").write_text("yesterday's")
    engine = new_database()
    with pytest.raises(Conflict, match="--replace"):
        back_up(engine, path)
    with pytest.raises(NotFound), backups.drafting(path, replace=True) as draft:
        backups.back_up(engine, draft, Progress(disable=True))
    assert [each.read_text() for each in tmp_path.iterdir()] == ["yesterday's"]
    with pytest.raises(Invalid, match="No such file"):
        back_up(engine, tmp_path / "nowhere/backup")


@pytest.mark.slow
def test_the_commands_go_to_a_data_directory_and_back(saved, new_database, tmp_path):
    path, _, rows = saved
    directory, again = tmp_path / "data", tmp_path / "again"
    assert "Restored" in output(command("restore", path, "--data-dir", directory))
    assert "Saved" in output(command("backup", again, "--data-dir", directory))
    assert stat.S_IMODE(again.stat().st_mode) == 0o600
    output(command("restore", again, TARRY_DATABASE_URL=(engine := new_database()).address))
    assert contents(engine) == rows

    with Servers(directory, throwaway=True) as running:
        env_file.write(directory / env_file.NAME, {"TARRY_DATABASE_URL": running.database_url})
        with Installation.find(directory).database() as live:
            assert contents(live) == rows


def test_a_misspelt_directory_is_named_and_not_made(tmp_path):
    run = command("backup", tmp_path / "backup", "--data-dir", tmp_path / "misspelt")
    assert "no database in" in complaint(run)
    assert list(tmp_path.iterdir()) == []
