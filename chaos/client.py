"""A client that does what the API asks of one: it sends a request again until it is answered."""

import random
import time
from collections.abc import Sequence
from typing import Any

import httpx

from chaos.cluster import Cluster

PATIENCE_S = 90

_PAUSE_S = 0.1
"""Shorter than Retry-After, so that requests also meet servers that have only just come back."""


class Stuck(Exception):
    """Something did not come back, so the run cannot be judged."""


class Client:
    """Threads may share it."""

    def __init__(self, cluster: Cluster) -> None:
        self._urls = cluster.urls
        headers = {"Authorization": f"Bearer {cluster.key}"}
        self._http = httpx.Client(headers=headers, timeout=30, trust_env=False)
        self.retries: list[str] = []
        self.wrong_answers: list[str] = []
        self.closed = False

    def close(self) -> None:
        self.closed = True
        self._http.close()

    def call(
        self, copies: Sequence[str], method: str, path: str, body: object = None, **query: str
    ) -> Any:
        deadline = time.monotonic() + PATIENCE_S
        while time.monotonic() < deadline and not self.closed:
            url = f"{self._urls[random.choice(copies)]}/v1{path}"
            try:
                answer = self._http.request(method, url, json=body, params=query)
            except httpx.TransportError:
                self.retries.append("no answer")
            else:
                if answer.is_success:
                    return answer.json()
                if answer.status_code in (429, 503) and "retry-after" in answer.headers:
                    self.retries.append(str(answer.status_code))
                elif answer.is_server_error:
                    self.wrong_answers.append(f"{method} {path}: {answer.text}")
                else:
                    raise Stuck(f"{method} {path} was refused: {answer.text}")
            time.sleep(_PAUSE_S)
        raise Stuck(f"{method} {path} did not succeed in {PATIENCE_S} s.")
