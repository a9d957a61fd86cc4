"""API keys."""

from datetime import datetime
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request
from pydantic import BaseModel, Field
from sqlalchemy import Connection, Row

from tarry.domain.errors import NotFound
from tarry.domain.settings import Settings, Slug
from tarry.domain.times import to_datetime
from tarry.store import keys
from tarry.web.access import Admin, Caller, Scope
from tarry.web.paging import Name, Page, Paged
from tarry.web.parameters import Sites

router = APIRouter(prefix="/keys", tags=["keys"])

KeyName = Annotated[str, Field(pattern=r"^\.*[^\x00-\x1f/.][^\x00-\x1f/]*$", max_length=128)]
"""It is revoked by a URL, in which neither a slash nor a name such as `..` would survive."""


class KeySettings(Settings):
    name: KeyName
    scopes: list[Scope] = Field(min_length=1, max_length=4, description="`admin` has them all.")
    sites: list[Slug] | None = Field(None, min_length=1, max_length=1000, description="Or all.")
    source: Slug | None = Field(None, description="The only source that it may post as.")


class KeyView(BaseModel):
    name: str
    scopes: list[Scope]
    sites: list[str] | None
    source: str | None
    created_at: datetime


class NewKey(KeyView):
    key: str = Field(description="Shown only here.")


_EXAMPLE = {"name": "lobby-cameras", "scopes": ["ingest"], "sites": ["hq"]}


@router.post("", status_code=201)
def create_key(
    body: Annotated[KeySettings, Body(examples=[_EXAMPLE])], caller: Admin, sites: Sites
) -> NewKey:
    """A key can only make keys that reach no further than itself."""
    if not _is_within(body.sites, body.source, caller):
        raise HTTPException(403, "sites, source: a key cannot give more than it has itself.")
    with sites.engine.begin() as db:
        key, row = keys.create(db, body.name, body.scopes, body.sites, body.source)
    return NewKey(key=key, **dict(_show(row)))


@router.get("")
def list_keys(caller: Admin, sites: Sites, paging: Paged) -> Page[KeyView]:
    with sites.engine.begin() as db:
        rows = keys.page(db, caller.sites, caller.source, paging.after(Name) or "", paging.fetch)
    return paging.page(rows, lambda row: row.name, _show)


@router.get("/{name}")
def read_key(name: KeyName, caller: Admin, sites: Sites) -> KeyView:
    with sites.engine.begin() as db:
        return _show(_find(db, name, caller))


@router.delete("/{name}", status_code=204)
def delete_key(name: KeyName, caller: Admin, sites: Sites, request: Request) -> None:
    """It stops working at once in this process, and within two seconds in any other."""
    with sites.engine.begin() as db:
        keys.revoke(db, _find(db, name, caller).name)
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
    return KeyView.model_validate({**row._asdict(), "created_at": to_datetime(row.created_at)})
