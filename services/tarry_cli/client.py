"""The commands' way to a running Tarry: its public API, like anyone else's."""

import io
import os
import time
from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import httpx
import polars as pl

from tarry.domain.errors import Invalid, NotFound, Refusal
from tarry_cli.connection import open_http

_PAUSES_S = (0.5, 1, 2, 4, 8, 16)


class Rows(NamedTuple):
    """Positions or zone events, ready to post."""

    route: str
    content: bytes
    media_type: str

    @classmethod
    def of(cls, rows: pl.DataFrame) -> Self:
        time = pl.col("time").cast(pl.Datetime("us")).dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
        route, content = "positions" if "x" in rows.columns else "events", io.BytesIO()
        rows = rows.select(
            each for each in rows.with_columns(time) if each.count() or not len(each)
        )
        # An array is the quickest to decode, but only lines are quick when they name sources.
        if "source" in rows.columns:
            rows.select("source", pl.exclude("source")).write_ndjson(content)
            return cls(route, content.getvalue(), "application/x-ndjson")
        rows.write_json(content)
        return cls(route, content.getvalue(), "application/json")


class Client:
    def __init__(self, url: str, key: str) -> None:
        self._http = open_http(f"{url.rstrip('/')}/v1", key, timeout_s=120)

    @classmethod
    def from_environment(cls) -> Self:
        url, key = os.environ.get("TARRY_URL"), os.environ.get("TARRY_ADMIN_KEY")
        if not url or not key:
            raise Invalid("Set TARRY_URL and TARRY_ADMIN_KEY. `tarry up` writes them to tarry.env.")
        return cls(url, key)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: object = None, **query: Any) -> Any:
        return self._answer(self._persist((429,), method, path, json=body, params=query))

    def items(self, path: str, **query: Any) -> Iterator[Any]:
        """All of a list, page after page."""
        page: Any = {"next_cursor": "", "has_more": True}
        while page["has_more"]:
            page = self.call("GET", path, **query, after=page["next_cursor"])
            yield from page["items"]

    def post_rows(self, site: str, rows: pl.DataFrame | Rows, **query: Any) -> Any:
        """Post positions or zone events, and return the receipt, even if all were rejected."""
        route, content, media_type = rows if isinstance(rows, Rows) else Rows.of(rows)
        body = {"content": content, "headers": {"Content-Type": media_type}, "params": query}
        # After a 503, the rows that the server has after all count as duplicates.
        response = self._persist((429, 503), "POST", f"/sites/{site}/{route}", **body)
        is_receipt = response.status_code == 422 and "rejected" in response.json()
        return response.json() if is_receipt else self._answer(response)

    def _persist(
        self, busy: tuple[int, ...], method: str, path: str, **options: Any
    ) -> httpx.Response:
        for pause_s in _PAUSES_S:
            response = self._request(method, path, **options)
            if response.status_code not in busy:
                return response
            time.sleep(pause_s)
        return self._request(method, path, **options)

    def _request(self, method: str, path: str, **options: Any) -> httpx.Response:
        try:
            return self._http.request(method, path, **options)
        except httpx.TransportError as error:
            raise Refusal(f"Tarry does not answer at {self._http.base_url}: {error}") from None

    def _answer(self, response: httpx.Response) -> Any:
        if response.is_success:
            return response.json() if response.content else None
        is_problem = response.headers.get("content-type") == "application/problem+json"
        kind = NotFound if is_problem and response.status_code == 404 else Refusal
        raise kind(response.json()["detail"] if is_problem else f"HTTP {response.status_code}")
