"""A site written to directly, with a clock that only the test moves."""

from uuid import uuid4

import polars as pl
from pydantic import TypeAdapter

from tarry.domain.backtest import backtest
from tarry.domain.rules import RuleSettings
from tarry.domain.signals import Signal
from tarry.domain.sites import SiteSettings
from tarry.domain.sources import SourceSettings, Tracker
from tarry.domain.times import DAY, FOREVER, SECOND, from_datetime, from_seconds
from tarry.domain.windows import Grid
from tarry.domain.zones import ZoneSettings
from tarry.projection import rebuild
from tarry.projection.events import take_events
from tarry.projection.evidence import StoredEvidence
from tarry.projection.positions import take_positions
from tarry.projection.receipts import Camera, Delivery
from tarry.store import feed, metrics, sites, visits
from tests.api import ORIGIN

_ORIGIN = from_datetime(ORIGIN)
_SCHEMA = {"row": pl.Int64, "track": pl.String, "time": pl.Int64, "class": pl.String}


def instant(seconds):
    return _ORIGIN + from_seconds(seconds)


def seconds(instant):
    return (instant - _ORIGIN) / SECOND


def strip(low, high, **more):
    return {"polygon": [[low, -1], [high, -1], [high, 1], [low, 1]], **more}


class OfflineSite:
    def __init__(self, writer):
        self.writer, self.name, self.now = writer, uuid4().hex, instant(30 * 86_400)
        with writer.engine.begin() as db:
            sites.create(db, self.name, SiteSettings(), "test")

    def writing(self, writer=None):
        return (writer or self.writer).writing(self.name, now=self.now)

    def configure(self, zones=(), rules=(), sources=()):
        with self.writing() as write:
            for name in zones:
                sites.put_zone(write.db, write.site, name, ZoneSettings(**zones[name]), "test")
            for name in rules:
                rule = TypeAdapter(RuleSettings).validate_python(rules[name])
                sites.put_rule(write.db, write.site, name, rule, "test")
            for name in sources:
                sites.put_source(
                    write.db, write.site, name, SourceSettings(**sources[name]), "test"
                )
            write.reconfigure()
        return self

    def positions(self, requests, writer=None, history=False):
        """Each request is a source with rows of track, time and x. They share a transaction."""
        schema = _SCHEMA | dict.fromkeys("xyz", pl.Float64)
        deliveries = [
            self._delivery(source, [(*row, 0, None) for row in rows], schema)
            for source, rows in requests
        ]
        with self.writing(writer) as write:
            return take_positions(write, deliveries, history)

    def signals(self, requests, writer=None):
        """Rows are track, time and a pair of kind and successor."""
        schema = _SCHEMA | dict.fromkeys("xyz", pl.Float64) | {"in_fractions": pl.Boolean}
        deliveries = []
        for source, rows in requests:
            sent = [(0, track, Signal(instant(time), *said)) for track, time, said in rows]
            camera = Camera(Tracker(), "metres", sent)
            deliveries.append(Delivery(source, pl.DataFrame(schema=schema), camera))
        with self.writing(writer) as write:
            return take_positions(write, deliveries, history=False)

    def events(self, requests, writer=None):
        """Rows are track, time, zone and type."""
        schema = _SCHEMA | dict.fromkeys(("zone", "type"), pl.String)
        deliveries = [self._delivery(source, rows, schema) for source, rows in requests]
        with self.writing(writer) as write:
            return take_events(write, deliveries, history=False)

    def _delivery(self, source, rows, schema):
        full = [
            (n, track, instant(time), None, *rest) for n, (track, time, *rest) in enumerate(rows)
        ]
        return Delivery(source, pl.DataFrame(full, schema=schema, orient="row"))

    def wait(self, seconds):
        self.now += from_seconds(seconds)
        with self.writing():
            pass

    def rebuild(self, between_steps=lambda: None):
        further = (rebuild.Bookmark(), 0)
        while further:
            with self.writing() as write:
                further = rebuild.step(write, further[0])
            between_steps()

    def visits(self):
        with self.writer.engine.begin() as db:
            site = self.writer.site(db, self.name)
            found = visits.page(db, site.zones_by_id, (0, FOREVER), None, None, 100_000)
        assert not any(visit.open for visit in found)
        return sorted(
            (
                site.zones_by_id[visit.zone_id].name,
                seconds(visit.start),
                seconds(visit.until),
                tuple(leg.track for leg in visit.legs),
                visit.timed,
            )
            for visit in found
        )

    def metric(self, zone, name, width, shift, end):
        """Each window up to `end`: its start, its end and its value."""
        windows = Grid("UTC", width, shift).stepping_through(instant(0), instant(end))
        with self.writer.engine.begin() as db:
            site = self.writer.site(db, self.name)
            values = metrics.values(db, site.id, site.zones[zone].id, None, name, windows)
        spans = [(int(seconds(window.start)), int(seconds(window.end))) for window in windows]
        return [(*span, value) for span, value in zip(spans, values, strict=True)]

    def feed(self):
        with self.writer.engine.begin() as db:
            return [entry.record for entry in feed.read(db, [self.name], 0, 100_000)]

    def standing(self):
        latest = {record.alert.id: record for record in self.feed()}
        return [record.alert.finding for record in latest.values() if record.action != "withdrawn"]

    def backtest(self):
        with self.writing() as write:
            site = write.site
            evidence = StoredEvidence(write.db, site, write.memory.sources_by_id)
            span = (instant(0) - DAY, instant(0) + DAY)
            return [each for z in site.zones.values() for each in backtest(site, z, span, evidence)]
