"""The alert list's filter on rules follows each change to an alert."""

from uuid import uuid4

from tarry.domain.alerts import Alert
from tarry.domain.incidents import Finding
from tarry.domain.sites import SiteSettings
from tarry.domain.times import FOREVER
from tarry.store import alerts, sites


def test_an_alert_is_listed_under_the_rules_and_the_time_that_it_has_now(writer, site_name):
    def alert(id_, time, *rules):
        return Alert(
            id_, Finding(time=time, severity="low", message="", rule=rules[0], rules=rules)
        )

    def listed(rule, after=None):
        return alerts.page(db, site_id, alerts.Filter((0, FOREVER), rule=rule), after, 10)

    moving, other = str(uuid4()), alert(str(uuid4()), 20, "b")
    with writer.engine.begin() as db:
        sites.create(db, site_name, SiteSettings(), "test")
        site_id = writer.site(db, site_name).id
        alerts.save(db, site_id, [before := alert(moving, 10, "a", "b"), other])
        assert (listed("a"), listed("b")) == ([before], [other, before])
        alerts.save(db, site_id, [before, after := alert(moving, 30, "b", "c")])
        assert (listed("a"), listed("b"), listed("c")) == ([], [after, other], [after])
        assert listed("b", (30, moving)) == [other]
