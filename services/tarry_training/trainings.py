"""The jobs that fit models and activate them."""

from collections.abc import Mapping
from datetime import date

from tarry.domain.calibrated.defaults import MIN_DAYS
from tarry.domain.errors import Invalid
from tarry.domain.times import local_date
from tarry.store import learning, models
from tarry_training.fitting import Fitter
from tarry_training.job import Job
from tarry_training.requests import TrainingDays


def on_request(job: Job) -> None:
    site, now = job.site()
    today = local_date(now, site.settings.timezone)
    chosen = [day for day in TrainingDays.model_validate(job.request).chosen() if day <= today]
    with job.reading() as db:
        observed = {zone: set(days) for zone, days in learning.observed(db, site).items()}
    days, skipped = {}, {}
    for rule, settings in site.learned_rules:
        seen = [day for day in chosen if day in observed[settings.zone]]
        if settings.method == "mean_sigma":
            days[rule.name] = chosen
        elif len(seen) >= MIN_DAYS:
            days[rule.name] = seen
        else:
            skipped[rule.name] = (
                f"it needs {MIN_DAYS} days of data, and zone {settings.zone} has {len(seen)}"
            )
    if not days:
        why = "; ".join(f"{rule}: {reason}" for rule, reason in list(skipped.items())[:1])
        raise Invalid(f"No rule could be trained. {why or 'The site has no learned rule'}.")
    train(job, days, skipped)


def refit(job: Job) -> None:
    """Fit again, on the same days, each model whose zone, budget or holidays have changed."""
    site, _ = job.site()
    with job.reading() as db:
        active = models.summaries(db, site.id)
    outdated = {
        rule.name: active[rule.name].days
        for rule, _ in site.learned_rules
        if site.trained(rule) and active[rule.name].basis != site.basis(rule)
    }
    train(job, outdated, {})


def train(job: Job, days: Mapping[str, list[date]], skipped: Mapping[str, str]) -> None:
    """Fit each named rule on its days. All are activated together, or none."""
    site, now = job.site()
    fitter = Fitter(site, now)
    rules = [each for each in site.learned_rules if each[0].name in days]
    fitted = []
    for done, (rule, settings) in enumerate(sorted(rules, key=lambda each: each[1].zone)):
        job.report(done / len(rules))
        with job.reading() as db:
            fitted.append(fitter.fit(db, rule, settings, days[rule.name]))
    with job.writing() as write:
        trained = {
            each.rule: {
                "model": models.add(write.db, write.site, each, f"job {job.id}"),
                "days": len(each.days),
            }
            for each in fitted
            if each.rule in write.site.rules
        }
        if trained:
            # The configuration may have moved on while these were fitted.
            write.reconfigure(refit=write.site is not site)
        job.succeed({"trained": trained, "skipped": skipped})
