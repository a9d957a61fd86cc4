"""The job that says what the active rules would have raised."""

from uuid import uuid4

from tarry.domain.alerts import Alert, Record
from tarry.domain.backtest import around_movement, backtest, backtest_movement, evidence_span
from tarry.domain.episodes import Episode
from tarry.domain.errors import TooLarge
from tarry.domain.incidents import Finding
from tarry.domain.times import DAY, local_days, to_datetime
from tarry.projection.retention import KeptEvidence
from tarry.projection.scene_evidence import StoredScenes
from tarry.store import sources
from tarry.web.records import show_record
from tarry_training import trials
from tarry_training.job import Job
from tarry_training.requests import BacktestDays

MAX_ALERTS = 100_000

_AT_A_TIME = 28 * DAY


def run(job: Job) -> None:
    (site, now), days = job.site(), BacktestDays.model_validate(job.request)
    result: dict[str, object] = {}
    if days.zone and days.budget:
        site = trials.with_budget(job, site, now, days.zone, days.budget)
        result["thresholds"] = trials.thresholds(site, days.zone)
    start, end = local_days(days.from_, days.to, site.settings.timezone)
    with job.reading() as db:
        clocks = {source.id: source for source in sources.load(db, site.id).values()}
    for source in clocks.values():
        source.clock = source.clock_at(now)

    parts = [
        (zone, (first, min(first + _AT_A_TIME, end)))
        for zone in ([site.zone(days.zone)] if days.zone else site.zones.values())
        if site.watchers[zone.id]
        for first in range(start, end, _AT_A_TIME)
    ]
    movement = () if days.zone else site.movement.values()
    scenes = [(each, scene) for each in movement for scene in each.scenes.values()]
    if scenes and start < site.cut:
        why = f"positions before {to_datetime(site.cut).isoformat()} have been dropped"
        result["skipped"] = {detector.name: why for detector, _ in scenes}
    total = len(parts) + len(scenes)
    findings: list[Finding] = []
    for done, (zone, span) in enumerate(parts):
        job.report(done / total)
        with job.reading() as db:
            evidence = KeptEvidence(db, site, clocks)
            evidence.timeline(zone, evidence_span(site, zone, span))  # One fetch for all its rules.
            findings += backtest(site, zone, span, evidence)
        _check_size(findings)
    for done, (detector, scene) in enumerate(scenes, len(parts)):
        episodes: list[Episode] = []
        log = StoredScenes(job.db, site, clocks)
        with job.reading():
            active = list(log.active_parts(scene, around_movement((max(start, site.cut), end))))
        for number, part in enumerate(active):
            job.report((done + number / len(active)) / total)
            with job.reading():
                episodes += detector.scan(scene, part, log)
        findings += backtest_movement(episodes, (start, end))
        _check_size(findings)

    findings.sort(key=lambda finding: (finding.time, finding.rule))
    records = [
        show_record(number, site.name, now, Record("opened", Alert(str(uuid4()), finding)))
        for number, finding in enumerate(findings, 1)
    ]
    with job.db.begin():
        job.succeed({"alerts": [record.model_dump(mode="json") for record in records], **result})


def _check_size(findings: list[Finding]) -> None:
    if len(findings) > MAX_ALERTS:
        raise TooLarge(f"The rules raise more than {MAX_ALERTS:,} alerts. Try fewer days.")
