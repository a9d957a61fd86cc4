"""The job that takes an admin's word on a cluster, and trains the scene's classifier."""

from dataclasses import replace

from tarry.domain.errors import Conflict
from tarry.domain.scenes import Scene
from tarry.domain.sites import Site
from tarry.store import changes, models, scenes
from tarry_training.job import Job
from tarry_training.requests import NamingRequest


def run(job: Job) -> None:
    from tarry_training.movement.naming import train_classifier  # scikit-learn is slow to load.

    (site, _), asked = job.site(), NamingRequest.model_validate(job.request)
    scene = _scene(site, asked)
    namings = {**scene.namings, asked.cluster: asked.naming}
    labels = {cluster: naming.label for cluster, naming in namings.items()}
    classifier = train_classifier(scene.model.patterns, labels)
    with job.writing() as write:
        db, site = write.db, write.site
        named = replace(_scene(site, asked), namings=namings, classifier=classifier)
        scenes.rename(db, site.id, asked.rule, asked.model, named)
        # The next night's model would have other clusters, and lose what was said of these.
        models.keep(db, site.id, asked.rule)
        changes.record(db, site.name, "naming", asked.rule, job.request, asked.actor)
        write.reconfigure(refit=False)
        job.succeed({"abnormal": sorted(n for n, label in labels.items() if label == "abnormal")})


def _scene(site: Site, asked: NamingRequest) -> Scene:
    detector = site.movement.get(asked.rule)
    if detector is None or detector.versions.model != asked.model:
        raise Conflict(f"Model {asked.model} is no longer active, and its clusters went with it.")
    return detector.scene(asked.source)
