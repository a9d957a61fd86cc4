"""A record as a signed request, after the Standard Webhooks specification."""

import base64
import hmac
import secrets

import httpx

from tarry.domain.times import to_datetime
from tarry.store.feed import Entry
from tarry.store.webhooks import Webhook
from tarry_alerting import formats
from tarry_alerting.formats.naming import PRODUCT, VERSION

_PREFIX = "whsec_"


def new_secret() -> str:
    return _PREFIX + base64.b64encode(secrets.token_bytes(32)).decode()


def signature(secret: str, id_: str, timestamp_s: int, body: bytes) -> str:
    key = base64.b64decode(secret.removeprefix(_PREFIX))
    digest = hmac.digest(key, f"{id_}.{timestamp_s}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


def request(webhook: Webhook, url: httpx.URL, entry: Entry, base: str, now_s: int) -> httpx.Request:
    shown = formats.show(webhook.format, entry, base)
    if webhook.envelope:
        shown = {
            "type": f"alert.{entry.record.action}",
            "timestamp": to_datetime(entry.stored_at),
            "data": shown,
        }
    body = formats.encode(shown)
    # The record's number alone would repeat at a receiver that hears two installations.
    id_ = f"{entry.record.alert.id}_{entry.id}"
    headers = {
        "Content-Type": "text/plain; charset=utf-8"
        if isinstance(shown, str)
        else "application/json",
        "User-Agent": f"{PRODUCT}/{VERSION}",
        "webhook-id": id_,
        "webhook-timestamp": str(now_s),
        "webhook-signature": signature(webhook.secret, id_, now_s, body),
    }
    return httpx.Request("POST", url, headers=headers, content=body)
