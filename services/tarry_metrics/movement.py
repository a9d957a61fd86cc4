"""How strange each window of a scene is."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, NamedTuple

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from tarry.domain.movement.profile import WindowReason
from tarry.domain.scenes import Scene, Sums
from tarry.domain.settings import Slug
from tarry.domain.times import Micros, Span, to_datetime
from tarry.projection.scene_evidence import StoredScenes
from tarry.store import sources
from tarry.web.access import Reader
from tarry.web.paging import Instant, Number, Page, Paged, encode_cursor
from tarry.web.parameters import Between, Sites, SlugInPath

router = APIRouter(tags=["movement"])

_MOMENTS_A_PAGE = 2_000_000
"""A page that has taken this much of the log ends short, so that no request runs for minutes."""


class MovementWindowView(BaseModel):
    start: datetime
    end: datetime
    score: float = Field(description="Higher is stranger, and an ordinary window has about 0.")
    threshold: float
    rarity_days: float = Field(description="Days between such scores by chance.")
    reason: WindowReason = Field(description="The largest part of the score.")
    place: tuple[float, float] = Field(description="The cell that did most for the reason.")
    source: str | None = Field(description="Null in a site in metres, which is one scene.")
    cluster: int
    cluster_name: str | None
    abnormal: bool | None = Field(description="By the classifier, once clusters are marked.")


class _Found(NamedTuple):
    start: Micros
    scene_id: int
    sums: Sums


@router.get("/sites/{site}/movement/windows")
def list_movement_windows(
    site: SlugInPath,
    caller: Reader,
    sites: Sites,
    span: Between,
    paging: Paged,
    rule: Annotated[Slug | None, Query(description="Needed if the site has several.")] = None,
    source: Annotated[Slug | None, Query(description="One camera of a site in pixels.")] = None,
) -> Page[MovementWindowView]:
    """Every window with activity that overlaps the time asked for, by the active model."""
    after = paging.after(tuple[Instant, Number]) or (-1, 0)
    # One snapshot, or a model that is activated meanwhile would be given the last one's sums.
    with sites.engine.execution_options(isolation_level="REPEATABLE READ").begin() as db:
        found = sites.site(db, site)
        detector = found.movement_detector(rule)
        scenes = [detector.scene(source)] if source else list(detector.scenes.values())
        evidence = StoredScenes(db, found, {s.id: s for s in sources.load(db, found.id).values()})
        rest = (max(span[0], after[0]), span[1])
        rows, cut_short = _gather(evidence, detector.name, scenes, rest, after, paging.fetch)
    page = paging.page(rows, lambda row: row[:2], lambda r: _show(detector.scenes[r.scene_id], r))
    if cut_short and not page.has_more:
        page.has_more, page.next_cursor = True, encode_cursor(rows[-1][:2])
    return page


def _gather(
    evidence: StoredScenes,
    rule: str,
    scenes: Sequence[Scene],
    span: Span,
    after: tuple[Micros, int],
    count: int,
) -> tuple[list[_Found], bool]:
    rows: list[_Found] = []
    for part in evidence.active_parts(scenes[0], span):
        if rows and evidence.moments_read > _MOMENTS_A_PAGE:
            return rows, True
        rows += sorted(
            _Found(start, scene.id, sums)
            for scene in scenes
            for start, sums in evidence.sums(rule, scene, part).items()
            if (start, scene.id) > after
        )
        if len(rows) >= count:
            break
    return rows, False


def _show(scene: Scene, found: _Found) -> MovementWindowView:
    window = scene.window(found.start)
    verdict = scene.judge(window, found.sums)
    return MovementWindowView(
        start=to_datetime(window.start),
        end=to_datetime(window.end),
        score=verdict.score,
        threshold=verdict.threshold,
        rarity_days=verdict.rarity_days,
        reason=verdict.reason,
        place=(verdict.x, verdict.y),
        source=scene.source,
        cluster=verdict.cluster,
        cluster_name=scene.naming(verdict.cluster).name,
        abnormal=verdict.abnormal,
    )
