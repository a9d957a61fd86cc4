"""The jobs that fit models and activate them."""

from collections.abc import Mapping
from datetime import date

from tarry.domain.calibrated.defaults import MIN_DAYS
from tarry.domain.errors import Invalid
from tarry.domain.learning import READY_DAYS
from tarry.domain.times import local_date
from tarry.store import learning, models
from tarry_training.fitting import Fitter
from tarry_training.job import Job
from tarry_training.requests import TrainingDays
from tarry_training.scenes import fit_scenes

_MOVEMENT_EFFORT = 200
"""For the job's progress, a movement rule counts as this many rules of zones."""

_DROPPED = "retention has dropped the positions of its days"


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
    for rule in site.movement_rules:
        if chosen and not site.has_positions_of(chosen[-1]):
            skipped[rule.name] = _DROPPED
        else:
            days[rule.name] = [day for day in chosen if day in observed[None]]
    if not days:
        why = "; ".join(f"{rule}: {reason}" for rule, reason in list(skipped.items())[:1])
        raise Invalid(f"No rule could be trained. {why or 'The site has no learned rule'}.")
    train(job, days, skipped)


def refit(job: Job) -> None:
    """Fit again, on the same days, each model whose zone, roster or settings have changed."""
    site, _ = job.site()
    with job.reading() as db:
        active = models.summaries(db, site.id)
    outdated = {
        rule.name: active[rule.name].days
        for rule in site.rules.values()
        if site.trained(rule) and active[rule.name].basis != site.basis(rule)
    }
    skipped = {}
    for name in outdated.keys() & site.movement.keys():
        kept = [day for day in outdated[name] if site.has_positions_of(day)]
        if len(kept) >= min(READY_DAYS, len(outdated[name])):
            outdated[name] = kept
        else:
            skipped[name] = _DROPPED
            del outdated[name]
    train(job, outdated, skipped, unattended=True)


def train(
    job: Job, days: Mapping[str, list[date]], skipped: Mapping[str, str], unattended: bool = False
) -> None:
    """Fit each named rule on its days. All are activated together, or none.

    But if `unattended`, a movement rule with nothing to learn from fails the job only after the
    others are activated: nobody would see that it held them back night after night.
    """
    site, now = job.site()
    fitter = Fitter(site, now)
    rules = [each for each in site.learned_rules if each[0].name in days]
    movement = [rule for rule in site.movement_rules if rule.name in days]
    total = len(rules) + _MOVEMENT_EFFORT * len(movement)
    fitted, failure = [], None
    for done, (rule, settings) in enumerate(sorted(rules, key=lambda each: each[1].zone)):
        job.report(done / total)
        with job.reading() as db:
            fitted.append(fitter.fit(db, rule, settings, days[rule.name]))
    for done, rule in enumerate(movement):

        def report(share: float, done: int = done) -> None:
            job.report((len(rules) + _MOVEMENT_EFFORT * (done + share)) / total)

        try:
            model, left_out = fit_scenes(job, site, rule, days[rule.name], report)
        except Invalid as refusal:
            if not unattended:
                raise
            failure = refusal
        else:
            fitted.append(model)
            skipped = {**skipped, **left_out}
    with job.writing() as write:
        fitted = [each for each in fitted if each.rule in write.site.rules]
        versions = models.add(write.db, write.site, fitted, f"job {job.id}")
        trained = {f.rule: {"model": versions[f.rule], "days": len(f.days)} for f in fitted}
        if trained:
            # The configuration may have moved on while these were fitted.
            write.reconfigure(refit=write.site is not site)
        if failure is None:
            job.succeed({"trained": trained, "skipped": skipped})
    if failure:
        raise failure
