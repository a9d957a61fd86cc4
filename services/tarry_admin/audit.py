"""The audit trail."""

from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field
from sqlalchemy import Row

from tarry.domain.settings import Label, Slug
from tarry.domain.times import to_datetime
from tarry.store import audit, changes
from tarry.web.access import Admin
from tarry.web.paging import Number, Page, Paged
from tarry.web.parameters import Between, Sites

router = APIRouter(tags=["keys"])

AnyKind = Literal[changes.Kind, changes.Deed]


class AuditView(BaseModel):
    id: int
    time: datetime
    actor: str = Field(description="The name of the key, or of the job that did it.")
    site: str | None = Field(description="Null for a key or webhook, whose settings have `sites`.")
    kind: AnyKind
    name: str
    version: int
    settings: dict[str, Any] | None = Field(
        description="Null for a deletion. A roster, or anything large, is `omitted`."
    )


@router.get("/audit")
def list_audit(
    caller: Admin,
    sites: Sites,
    span: Between,
    paging: Paged,
    site: Annotated[Slug | None, Query(description="It need not exist any more.")] = None,
    kind: AnyKind | None = None,
    name: Label | None = None,
    actor: Label | None = None,
) -> Page[AuditView]:
    """Who changed or erased what, newest first. A key for some sites sees only theirs."""
    caller.require("admin", site)
    wanted, before = audit.Filter(span, site, kind, name, actor), paging.after(Number)
    with sites.engine.begin() as db:
        rows = audit.page(db, caller.sites, caller.source, wanted, before, paging.fetch)
    return paging.page(rows, lambda row: row.id, _show)


def _show(row: Row[Any]) -> AuditView:
    shown = {"time": to_datetime(row.time), "site": row.site or None}
    return AuditView.model_validate(row._asdict() | shown)
