"""The ways in which a large log is read for a picture, tried with small limits."""

import pytest

from tarry.domain.heat import heat
from tarry.domain.times import SECOND
from tarry.store import sightings, sources
from tests.projection.offline import OfflineSite, instant, seconds


@pytest.fixture
def site(writer):
    return OfflineSite(writer).configure({}, {})


@pytest.fixture
def db(writer):
    with writer.engine.begin() as db:
        yield db


def cameras(db, writer, site):
    return [each.id for each in sources.load(db, writer.site(db, site.name).id).values()]


def shares(samples):
    return [share for _, _, share in sorted(heat(samples).cells.tolist())]


def test_a_crowded_span_keeps_its_weight_although_it_is_sampled(site, db, writer):
    crowd = [(str(n), time, n // 6) for n in range(9) for time in range(90)]
    site.positions([("camera", crowd + [("A", time, 9) for time in range(90, 180)])])
    ids, spans = cameras(db, writer, site), [(instant(t), instant(t + 90)) for t in (0, 90)]
    assert shares(sightings.sample(db, ids, spans, 400)) == pytest.approx([0.6, 0.3, 0.1], abs=0.01)
    whole = (instant(0), instant(180))
    assert shares(sightings.every_place(db, ids, whole, 901)) == [0.6, 0.3, 0.1]
    assert sightings.every_place(db, ids, whole, 900) is None


def test_a_second_with_more_than_the_limit_is_sampled_from_all_its_cameras(site, db, writer):
    site.positions([(f"camera-{x}", [(str(n), 0, x) for n in range(200)]) for x in (0, 1)])
    [found] = sightings.sample(db, cameras(db, writer, site), [(instant(0), instant(1))], 100)
    assert found.weight * len(found.points) == 400
    assert shares([found]) == pytest.approx([0.5, 0.5], abs=0.15)


def test_a_crowd_is_cut_off_by_id_whoever_was_seen_last(site, db, writer):
    site.positions([("camera", [("gone", 0, 0)])])
    site.positions([("camera", [(name, time, 0) for name in "abcd" for time in range(5)])])
    found = sightings.recent(
        db, dict.fromkeys(cameras(db, writer, site), instant(4)), 5 * SECOND, 3
    )
    assert [len(each.times) for each in found] == [1, 5, 5]


@pytest.mark.parametrize("long_track", [5, 500])
def test_a_path_is_the_same_whether_it_is_read_or_probed(site, db, writer, monkeypatch, long_track):
    monkeypatch.setattr(sightings, "LONG_TRACK", long_track)
    site.positions([("camera", [("A", time, 0) for time in [*range(10), 20, 21, 22, 30]])])
    span = (instant(1), instant(30))
    [found] = sightings.paths(db, cameras(db, writer, site), ["A"], span, 4 * SECOND, 1)
    assert list(map(seconds, found.times)) == [1, 5, 9, 20, 21]
