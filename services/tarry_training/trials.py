"""A site as it would be if one zone had another budget. Nothing of it is stored."""

from dataclasses import replace
from typing import Any

from tarry.domain.calibrated.model import Calibrated
from tarry.domain.sites import Site
from tarry.domain.times import Micros
from tarry.store import models
from tarry_training.fitting import Fitter
from tarry_training.job import Job


def with_budget(job: Job, site: Site, now: Micros, zone_name: str, budget: float) -> Site:
    """Its models are fitted again on the same days, just as saving that budget would have them."""
    zone = site.zone(zone_name)
    tried = replace(zone, settings=zone.settings.model_copy(update={"budget": budget}))
    site = replace(site, zones={**site.zones, zone_name: tried})
    fitter, refitted = Fitter(site, now), {}
    with job.reading() as db:
        active = models.summaries(db, site.id)
        for rule, settings in site.learned_rules:
            trained, summary = site.trained(rule), active.get(rule.name)
            if settings.zone == zone_name and trained and summary:
                fitted = fitter.fit(db, rule, settings, summary.days)
                if fitted.basis != summary.basis:
                    refitted[rule.name] = trained._replace(model=fitted.body)
    return replace(site, models={**site.models, **refitted})


def thresholds(site: Site, zone_name: str) -> dict[str, list[dict[str, Any]]]:
    """Of each of the zone's rules that keep to its budget."""
    return {
        rule.name: [
            {"days": row.kind, "slot": row.slot, "threshold": row.threshold}
            for row in trained.model.table()
        ]
        for rule, settings in site.learned_rules
        if settings.zone == zone_name
        and (trained := site.trained(rule))
        and isinstance(trained.model, Calibrated)
    }
