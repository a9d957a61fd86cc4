"""Making webhooks, and seeing how they fare."""

from datetime import datetime
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from uuid import UUID, uuid4

from fastapi import APIRouter, Body, HTTPException, Request
from pydantic import BaseModel, Field
from sqlalchemy import Connection

from tarry.domain.errors import NotFound
from tarry.domain.settings import Settings, Slug
from tarry.domain.times import FOREVER, from_datetime, to_datetime
from tarry.store import changes, deliveries, feed, webhooks
from tarry.store.webhooks import Webhook
from tarry.web.access import Admin, Caller
from tarry.web.paging import Id, Page, Paged
from tarry.web.parameters import Since, Sites
from tarry_alerting.feed import links_base
from tarry_alerting.formats import FormatName
from tarry_alerting.webhooks.dispatcher import Dispatcher
from tarry_alerting.webhooks.messages import new_secret
from tarry_alerting.webhooks.targets import Targets


class WebhookSettings(Settings):
    url: str = Field(max_length=2000, description="One that TARRY_WEBHOOK_TARGETS allows.")
    format: FormatName = "json"
    envelope: bool = Field(True, description="Whether to send `{type, timestamp, data}`.")
    sites: list[Slug] | None = Field(
        None, min_length=1, max_length=1000, description="Default: all that the key reaches."
    )
    since: Since | None = Field(None, description="Where in the feed to start. Default: now.")


class WebhookView(BaseModel):
    id: str
    url: str
    format: FormatName
    envelope: bool
    sites: list[str] | None
    actor: str = Field(description="The key that made it, or took it over.")
    created_at: datetime
    status: Literal["ok", "failing", "disabled", "suspended"] = Field(
        description="It is `suspended` once its key is revoked or has expired."
    )
    pending: int = Field(description="Records that are yet to be delivered.")
    set_aside: int = Field(description="Those of them that were refused, and are tried apart.")
    failures: int = Field(description="Attempts in a row that have failed.")
    retry_at: datetime | None
    delivered_at: datetime | None = Field(description="The last success.")
    failed_at: datetime | None = Field(description="The last failure.")
    error: str | None = Field(description="Its cause.")


class NewWebhook(WebhookView):
    secret: str = Field(description="For checking signatures. Shown only here.")


_EXAMPLE = {"url": "https://siem.example/hooks/tarry", "format": "ocsf"}


def create_router(dispatcher: Dispatcher, targets: Targets, public_url: str | None) -> APIRouter:
    router = APIRouter(prefix="/webhooks", tags=["webhooks"], lifespan=dispatcher.running)

    @router.post("", status_code=201)
    def create_webhook(
        body: Annotated[WebhookSettings, Body(examples=[_EXAMPLE])],
        caller: Admin,
        sites: Sites,
        request: Request,
    ) -> NewWebhook:
        """Each record of the feed is sent to it, signed, at least once, while this key works."""
        if not all(map(caller.reaches, body.sites or ())):
            raise HTTPException(403, "sites: this key is not for all of those.")
        targets.check(body.url)
        with sites.engine.begin() as db:
            for name in body.sites or ():
                sites.site(db, name)  # A misspelt name must not look like a quiet site.
            webhook_id = uuid4()
            webhooks.add(
                db,
                id=str(webhook_id),
                **body.model_dump(include={"url", "format", "envelope"}),
                sites=body.sites or caller.sites,
                secret=new_secret(),
                base=links_base(public_url, request),
                actor=caller.name,
                key_id=caller.key_id,
                after=feed.last_before(db, from_datetime(body.since) if body.since else FOREVER),
            )
            webhook = _find(db, webhook_id, caller)
            _record(db, webhook, caller)
            return NewWebhook(secret=webhook.secret, **dict(_show(db, webhook)))

    @router.get("")
    def list_webhooks(caller: Admin, sites: Sites, paging: Paged) -> Page[WebhookView]:
        with sites.engine.begin() as db:
            found = webhooks.page(db, caller.sites, paging.after(Id), paging.fetch)
            return paging.page(found, lambda each: each.id, lambda each: _show(db, each))

    @router.get("/{webhook_id}")
    def read_webhook(webhook_id: UUID, caller: Admin, sites: Sites) -> WebhookView:
        with sites.engine.begin() as db:
            return _show(db, _find(db, webhook_id, caller))

    @router.post("/{webhook_id}/retry")
    def retry_webhook(webhook_id: UUID, caller: Admin, sites: Sites) -> WebhookView:
        """Sends what is pending now, even if the receiver has disabled it with a 410.

        One that is suspended passes to this key, and goes on from where it stopped.
        """
        with sites.engine.begin() as db:
            webhook = _find(db, webhook_id, caller)
            deliveries.retry(db, webhook.id)
            if not webhook.key_works:
                webhooks.hand_over(db, webhook.id, caller.key_id, caller.name)
            _record(db, webhook, caller, retried=True, taken_over=not webhook.key_works)
            return _show(db, _find(db, webhook_id, caller))

    @router.delete("/{webhook_id}", status_code=204)
    def delete_webhook(webhook_id: UUID, caller: Admin, sites: Sites) -> None:
        with sites.engine.begin() as db:
            if webhooks.remove(db, _find(db, webhook_id, caller).id):
                changes.record(db, changes.NO_SITE, "webhook", str(webhook_id), None, caller.name)

    return router


def _find(db: Connection, webhook_id: UUID, caller: Caller) -> Webhook:
    webhook = webhooks.get(db, str(webhook_id), caller.sites)
    if webhook is None:
        raise NotFound(f"There is no webhook {webhook_id}.")
    return webhook


def _record(db: Connection, webhook: Webhook, caller: Caller, **more: bool) -> None:
    # Many receivers keep a token in the path or the query.
    host = urlsplit(webhook.url).netloc
    settings = {"host": host, "format": webhook.format, "sites": webhook.sites, **more}
    changes.record(db, changes.NO_SITE, "webhook", webhook.id, settings, caller.name)


def _show(db: Connection, webhook: Webhook) -> WebhookView:
    set_aside = deliveries.count_aside(db, webhook.id)
    fields: dict[str, Any] = webhook._asdict()
    times = {name: at and to_datetime(at) for name, at in fields.items() if name.endswith("_at")}
    is_failing = webhook.failures or set_aside
    status = "disabled" if webhook.disabled else "failing" if is_failing else "ok"
    return WebhookView(
        **fields | times | {"status": status if webhook.key_works else "suspended"},
        pending=feed.count(db, webhook.sites, webhook.after) + set_aside,
        set_aside=set_aside,
    )
