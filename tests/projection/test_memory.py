"""What a process keeps of a site when its configuration changes."""

import gc
import weakref

import pytest

from tarry.projection.writer import Writer
from tarry.store import visits
from tests.projection.offline import OfflineSite, instant, strip
from tests.projection.test_storage import path

BUSY = {"kind": "limit", "metric": "visits", "limit": 1}
RULES = {f"busy-{zone}": {**BUSY, "zone": zone} for zone in "ab"}


@pytest.fixture
def site(writer):
    site = OfflineSite(writer).configure({"a": strip(0, 10), "b": strip(0, 10)}, RULES)
    site.positions(path("first", range(5), 5))
    return site


def remembered(site):
    with site.writing() as write:
        return {write.site.zones_by_id[zone_id].name for zone_id in write.memory.zones}


def test_a_new_rule_keeps_recent_visits_and_a_new_shape_drops_only_its_own(site):
    site.wait(60)
    site.configure(rules={"never": {"kind": "forbidden", "zone": "a"}})
    assert remembered(site) == {"a", "b"}
    site.configure({"b": strip(0, 20)})
    assert remembered(site) == {"a"}


def test_visits_changed_past_the_ledger_are_forgotten_by_every_process(site, writer):
    with site.writing(Writer(writer.engine)) as write:
        zones = write.site.zones_by_id
        found = visits.page(write.db, zones, (0, instant(60)), None, None, 10)
        visits.save(write.db, write.site.id, [], [visit.key for visit in found])
        write.forget()
    site.positions(path("second", range(20, 25), 8))
    assert site.standing() == []
    site.positions(path("third", range(40, 45), 2))
    assert len(site.standing()) == 2


def test_an_old_configuration_is_freed_at_once(site, writer):
    site.configure(rules={"never": {"kind": "forbidden", "zone": "a"}})
    site.wait(1)
    old = weakref.ref(writer.current(site.name))
    gc.disable()
    try:
        site.configure()
        site.wait(1)
        assert old() is None
    finally:
        gc.enable()


def test_pages_of_many_zones_give_every_visit_once_and_in_order(writer):
    zones = {f"z{number}": strip(number * 10, number * 10 + 5) for number in range(12)}
    site = OfflineSite(writer).configure(zones)
    site.positions([("camera", [(str(n), n // 3 * 10, n * n % 12 * 10 + 1) for n in range(90)])])
    with site.writing() as write:
        asked = (write.db, write.site.zones_by_id, (0, instant(1000)), None)
        whole, paged = visits.page(*asked, None, 1000), []
        while page := visits.page(*asked, paged[-1].key if paged else None, 4):
            paged += page
    assert len(whole) == 90
    assert paged == whole
