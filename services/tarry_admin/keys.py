"""API keys."""

from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row

from tarry.domain.errors import Invalid, NotFound
from tarry.domain.settings import Settings, Slug
from tarry.domain.times import FOREVER, from_datetime, to_datetime
from tarry.store import keys
from tarry.web.access import Admin, Caller, Scope
from tarry.web.paging import Name, Page, Paged
from tarry.web.parameters import Sites, Time

router = APIRouter(tags=["keys"])

KeyName = Annotated[str, Field(pattern=r"^\.*[^\x00-\x1f/.][^\x00-\x1f/]*$", max_length=128)]
"""It is revoked by a URL, in which neither a slash nor a name such as `..` would survive."""


class KeySettings(Settings):
    name: KeyName
    scopes: list[Scope] = Field(min_length=1, max_length=4, description="`admin` has them all.")
    sites: list[Slug] | None = Field(None, min_length=1, max_length=1000, description="Or all.")
    source: Slug | None = Field(None, description="The only source that it may post as.")
    expires_at: Time | None = Field(None, description="Default: never.")
    rate: int | None = Field(
        None, ge=1, le=keys.MAX_RATE, description="Requests a second. Default: its maker's."
    )


class KeyView(BaseModel):
    name: str
    scopes: list[Scope]
    sites: list[str] | None
    source: str | None
    rate: int
    expires_at: datetime | None = Field(description="It stays listed afterwards, until deleted.")
    created_at: datetime


class NewKey(KeyView):
    key: str = Field(description="Shown only here.")


_EXAMPLE = {"name": "lobby-cameras", "scopes": ["ingest"], "sites": ["hq"]}


@router.post("/keys", status_code=201)
def create_key(
    body: Annotated[KeySettings, Body(examples=[_EXAMPLE])], caller: Admin, sites: Sites
) -> NewKey:
    """A key can only make keys that reach no further than itself, and last no longer."""
    if not _is_within(body.sites, body.source, caller):
        raise HTTPException(403, "sites, source: a key cannot give more than it has itself.")
    if body.expires_at and body.expires_at <= datetime.now(UTC):
        raise Invalid("expires_at: it must be in the future.")
    expires_at = from_datetime(body.expires_at) if body.expires_at else None
    if caller.expires_at and (expires_at or FOREVER) > caller.expires_at:
        own = to_datetime(caller.expires_at).isoformat()
        raise HTTPException(403, f"expires_at: it must be no later than this key's own, {own}.")
    if (rate := body.rate or caller.rate) > caller.rate:
        raise HTTPException(403, f"rate: it must be no higher than this key's own, {caller.rate}.")
    grant = keys.Grant(body.scopes, body.sites, body.source, rate, expires_at)
    with sites.engine.begin() as db:
        key, row = keys.create(db, body.name, grant, caller.name)
    return NewKey(key=key, **dict(_show(row)))


@router.get("/keys")
def list_keys(caller: Admin, sites: Sites, paging: Paged) -> Page[KeyView]:
    with sites.engine.begin() as db:
        rows = keys.page(db, caller.sites, caller.source, paging.after(Name) or "", paging.fetch)
    return paging.page(rows, lambda row: row.name, _show)


@router.get("/keys/{name}")
def read_key(name: KeyName, caller: Admin, sites: Sites) -> KeyView:
    with sites.engine.begin() as db:
        return _show(_find(db, name, caller))


@router.delete("/keys/{name}", status_code=204)
def delete_key(name: KeyName, caller: Admin, sites: Sites, request: Request) -> None:
    """It stops working at once in this process, and within 3 seconds in any other.

    Its webhooks are suspended. The keys that it made go on working.
    """
    with sites.engine.begin() as db:
        keys.revoke(db, _find(db, name, caller).id, caller.name)
    request.app.state.keyring.forget()


def _find(db: Connection, name: str, caller: Caller) -> Row[Any]:
    row = keys.by_name(db, name)
    if row is None or not _is_within(row.sites, row.source, caller):
        raise NotFound(f"There is no key {name!r}.")
    return row


def _is_within(sites: list[str] | None, source: str | None, caller: Caller) -> bool:
    if caller.source not in (None, source):
        return False
    return caller.sites is None or (sites is not None and set(sites) <= set(caller.sites))


def _show(row: Row[Any]) -> KeyView:
    expires_at = row.expires_at and to_datetime(row.expires_at)
    times = {"created_at": to_datetime(row.created_at), "expires_at": expires_at}
    return KeyView.model_validate(row._asdict() | times)
