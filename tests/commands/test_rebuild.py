"""`tarry rebuild`."""

import pytest

from tests.api import badged, stay
from tests.commands.running import command, complaint, output
from tests.running import ADMIN_KEY


@pytest.fixture
def rebuild(tarry):
    return lambda *site: command("rebuild", *site, TARRY_URL=tarry.url, TARRY_ADMIN_KEY=ADMIN_KEY)


def test_lost_visits_come_back_from_the_log_and_no_alert_is_sent_again(site, tarry, rebuild):
    site.usual().post(stay("A", 0, 20))
    site.post(badged("B", 100, 20))
    visits, feed = site.visits(), site.feed()
    assert (len(visits), len(feed)) == (2, 2)
    tarry.sql(
        """DELETE FROM visits WHERE zone_id IN (
               SELECT id FROM zones WHERE site_id = (SELECT id FROM sites WHERE name = %s))""",
        site.name,
    )
    assert site.visits() == []
    output(rebuild(site.name))
    assert (site.visits(), site.feed()) == (visits, feed)


def test_an_unknown_site_is_named(rebuild):
    assert "no site 'nowhere'" in complaint(rebuild("nowhere"))


def test_without_a_server_it_says_what_to_set():
    assert "Set TARRY_URL" in complaint(command("rebuild"))
