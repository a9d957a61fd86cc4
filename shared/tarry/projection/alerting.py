"""From changed episodes to alerts, and to the records that tell the feed."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from uuid import uuid4

from msgspec.structs import replace

from tarry.domain.alerts import Alert, Record
from tarry.domain.episodes import Episode
from tarry.domain.incidents import Finding, Incident, describe, group, reach
from tarry.domain.times import merge_spans
from tarry.domain.zones import Zone
from tarry.projection.ledger import Ledger
from tarry.store import alerts


class Edit(NamedTuple):
    old: Episode | None
    new: Episode | None


class _Told(NamedTuple):
    finding: Finding
    silenced: bool


def announce(ledger: Ledger, zone: Zone | None, edits: Sequence[Edit]) -> list[Record]:
    """Store the edits, and return what the feed should say of them."""
    kin = _kin(ledger, zone, edits) if zone else []
    before = {e.id: e for e in kin} | {e.old.id: e.old for e in edits if e.old}
    gone = {edit.old.id for edit in edits if edit.old and not edit.new}
    after = {id_: episode for id_, episode in before.items() if id_ not in gone}
    after |= {edit.new.id: edit.new for edit in edits if edit.new}

    incidents = _with_alert_ids(group(after.values()))
    changed = [e for each in incidents.values() for e in each if e != before.get(e.id)]
    ledger.put_episodes(zone, changed, gone)

    earlier = defaultdict(list)
    for episode in before.values():
        earlier[episode.alert_id].append(episode)
    news: dict[str, _Told | None] = dict.fromkeys(earlier.keys() - incidents.keys())
    for alert_id, incident in incidents.items():
        told = _tell(incident, zone)
        old = _tell(earlier[alert_id], zone) if alert_id in earlier else None
        if not old or old.silenced != told.silenced or told.finding.is_news_after(old.finding):
            news[alert_id] = told
    return list(_records(ledger, news)) if news else []


def _kin(ledger: Ledger, zone: Zone, edits: Sequence[Edit]) -> list[Episode]:
    """The stored episodes that could share an incident with an edited one, or with one of those."""
    related = [episode for edit in edits for episode in edit if episode and episode.family]
    spans = merge_spans(map(reach, related))
    while True:
        kin = [e for span in spans for e in ledger.zone_episodes(zone, span) if e.family]
        wider = merge_spans([*spans, *map(reach, kin)])
        if wider == spans:
            return kin
        spans = wider


def _with_alert_ids(incidents: list[Incident]) -> dict[str, Incident]:
    """Each keeps the alert of its earliest episode that has one, so no alert is sent twice."""
    named: dict[str, Incident] = {}
    for incident in incidents:
        free = (e.alert_id for e in incident if e.alert_id and e.alert_id not in named)
        alert_id = next(free, None) or str(uuid4())
        named[alert_id] = [replace(episode, alert_id=alert_id) for episode in incident]
    return named


def _tell(incident: Incident, zone: Zone | None) -> _Told:
    finding = describe(incident, zone.name if zone else None)
    return _Told(finding, all(episode.silenced for episode in incident))


def _records(ledger: Ledger, news: dict[str, _Told | None]) -> Iterator[Record]:
    stored = alerts.get(ledger.db, news)
    unannounced = []
    for alert_id, told in news.items():
        old = stored.get(alert_id)
        hidden = old is None or old.status == "silenced"
        if told is None:
            assert old is not None
            alert = replace(old, status="withdrawn")
            record = None if hidden else Record("withdrawn", alert)
        elif old is None or hidden:
            alert = Alert(alert_id, told.finding, "silenced" if told.silenced else "open")
            record = None if told.silenced else Record("opened", alert)
        else:
            # Closing an alert must not hide a person who has only now become part of it.
            someone_new = told.finding.track not in (None, *old.finding.tracks)
            alert = replace(old, finding=told.finding, status="open" if someone_new else old.status)
            record = Record("updated", alert)
        if record:
            yield record
        else:
            unannounced.append(alert)
    if unannounced:
        alerts.save(ledger.db, ledger.site.id, unannounced)
