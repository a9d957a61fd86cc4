"""What a movement rule has learned of a scene, and an admin's word on its clusters."""

from typing import Annotated, Any

import msgspec
from fastapi import APIRouter, Body, Depends, Path, Query, Response
from pydantic import BaseModel, Field

from tarry.domain.errors import NotFound
from tarry.domain.movement.patterns import Activity, Cluster
from tarry.domain.rules.movement import Movement
from tarry.domain.scenes import Naming, Scene
from tarry.domain.settings import Slug
from tarry.store import jobs
from tarry.web.access import Admin, Reader
from tarry.web.paging import Number, Page, Paged
from tarry.web.parameters import Sites, SlugInPath
from tarry_training.movement import pictures
from tarry_training.requests import NamingRequest
from tarry_training.routes import Accepted

router = APIRouter(prefix="/sites/{site}/movement", tags=["movement"])

_PNG: dict[str, Any] = {
    "response_class": Response,
    "responses": {200: {"content": {"image/png": {}}}},
}

_Point = Annotated[list[float], Field(min_length=2, max_length=2)]


class RegionView(BaseModel):
    low: tuple[float, float, float]
    high: tuple[float, float, float]
    activity: Activity
    speed: float = Field(description="The mean, in the site's units a second.")
    share: float = Field(description="Of all the time that tracks spent in the scene.")


class MapView(BaseModel):
    rule: str
    source: str | None
    model: int
    regions: list[RegionView] = Field(description="The cells of the grid that are visited.")


class ClusterView(Naming):
    cluster: int
    share: float = Field(description="Of the windows in training.")
    tracks: list[list[_Point]] = Field(description="Typical ones, a point a second.")


def _chosen(
    site: SlugInPath,
    sites: Sites,
    rule: Annotated[Slug | None, Query(description="Needed if the site has several.")] = None,
    source: Annotated[Slug | None, Query(description="Needed with several, in pixels.")] = None,
) -> tuple[Movement, Scene]:
    detector = sites.current(site).movement_detector(rule)
    return detector, detector.scene(source)


# After `caller` in each route, so that a key is checked before it learns what a site has.
Chosen = Annotated[tuple[Movement, Scene], Depends(_chosen)]
ClusterInPath = Annotated[int, Path(ge=0)]


@router.get("/map")
def read_map(caller: Reader, chosen: Chosen) -> MapView:
    """The semantic map: where people pass through, move a little, or stand."""
    detector, scene = chosen
    regions = msgspec.to_builtins(scene.model.atlas.regions)
    return MapView(rule=detector.name, source=scene.source, model=detector.model, regions=regions)


@router.get("/map.png", **_PNG)
def draw_map(caller: Reader, chosen: Chosen) -> Response:
    """The semantic map, and each cluster's typical tracks."""
    return Response(pictures.semantic_map(chosen[1].model), media_type="image/png")


@router.get("/weights.png", **_PNG)
def draw_weights(caller: Reader, chosen: Chosen) -> Response:
    """What each hidden unit of the autoencoder responds to."""
    return Response(pictures.hidden_weights(chosen[1].model), media_type="image/png")


@router.get("/clusters")
def list_clusters(caller: Reader, chosen: Chosen, paging: Paged) -> Page[ClusterView]:
    """The kinds of window that training found, the commonest first."""
    scene, after = chosen[1], paging.after(Number)
    rows = [each for each in scene.model.atlas.clusters if after is None or each.cluster > after]
    return paging.page(rows, lambda row: row.cluster, lambda row: _show(scene, row))


@router.get("/clusters/{cluster}")
def read_cluster(cluster: ClusterInPath, caller: Reader, chosen: Chosen) -> ClusterView:
    return _show(chosen[1], _find(chosen[1], cluster))


@router.put("/clusters/{cluster}", status_code=202)
def name_cluster(
    site: SlugInPath,
    cluster: ClusterInPath,
    body: Annotated[Naming, Body(examples=[{"name": "queue at the gate", "label": "abnormal"}])],
    caller: Admin,
    chosen: Chosen,
    sites: Sites,
) -> Accepted:
    """It applies once the job has trained the classifier. Nightly trainings then skip the rule."""
    detector, scene = chosen
    request = NamingRequest(
        rule=detector.name,
        model=detector.model,
        source=scene.source,
        cluster=_find(scene, cluster).cluster,
        naming=body,
        actor=caller.name,
    )
    with sites.engine.begin() as db:
        return Accepted(id=jobs.add(db, sites.site(db, site).id, "naming", request.model_dump()))


def _find(scene: Scene, cluster: int) -> Cluster:
    clusters = scene.model.atlas.clusters
    if cluster >= len(clusters):
        raise NotFound(f"There is no cluster {cluster}: this model has 0 to {len(clusters) - 1}.")
    return clusters[cluster]


def _show(scene: Scene, cluster: Cluster) -> ClusterView:
    return ClusterView(**msgspec.to_builtins(cluster), **dict(scene.naming(cluster.cluster)))
