"""Posts messages until Tarry has stored them, or has said why it will not."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from itertools import count
from typing import Any

import httpx

_ABOUT_THE_BODY = frozenset({400, 409, 413, 415, 422})
_FAULT = 500
_FAULTS_OF_A_MESSAGE = 3
_LONGEST_WAIT_S = 10
_STRICT = {"Prefer": "handling=strict"}
"""Or the rows of a camera that is not set up would pass for bad ones, beside other cameras'."""

logger = logging.getLogger(__name__)


class Poster:
    def __init__(self, http: httpx.Client, path: str) -> None:
        self._http, self._path = http, path

    def post(self, payloads: Sequence[bytes | bytearray], source: str | None) -> str | None:
        """Return why, if some cannot be taken yet. Sending them all again later is harmless.

        A batch that is refused for good is halved until the messages at fault stand alone.
        """
        response = self._answer(b"\n".join(payloads), source)
        answer = _fields(response)
        if response.status_code == httpx.codes.CONFLICT:
            return str(answer["detail"])
        if "rejected" in answer:
            reasons = Counter(each["reason"] for each in answer["rejected"])
            for reason, rows in reasons.most_common(3):
                logger.warning("Rejected %d of the rows: %r", rows, reason)
        elif len(payloads) == 1:
            logger.warning("Dropped a message: %r", answer.get("detail", response.reason_phrase))
        else:
            half = len(payloads) // 2
            first, second = self.post(payloads[:half], source), self.post(payloads[half:], source)
            return first or second
        return None

    def _answer(self, body: bytes, source: str | None) -> httpx.Response:
        """The first that is final. A wrong key or site is waited out, like an outage."""
        faults = 0
        for attempt in count():
            try:
                response = self._send(body, source)
                status, answer = response.status_code, _fields(response)
                # Only Tarry's own word counts, and not that of a proxy's page.
                if "rejected" in answer or status == 413:
                    break
                if status in _ABOUT_THE_BODY and "detail" in answer:
                    break
                # If Tarry takes a heartbeat, it is this body that it fails on.
                if status == _FAULT and self._send(b"", source).is_success:
                    faults += 1
                    if faults == _FAULTS_OF_A_MESSAGE:
                        break
                cause = f"HTTP {status} {answer.get('detail', '')}"
            except httpx.RequestError as error:
                cause = str(error) or type(error).__name__
            logger.warning("Tarry has not taken the messages, which wait: %r", cause)
            time.sleep(min(0.1 * 2 ** min(attempt, 10), _LONGEST_WAIT_S))
        return response

    def _send(self, body: bytes, source: str | None) -> httpx.Response:
        query = {"source": source} if source else {}
        return self._http.post(self._path, content=body, params=query, headers=_STRICT)


def _fields(response: httpx.Response) -> dict[str, Any]:
    try:
        answer = response.json()
    except ValueError:
        return {}
    return answer if isinstance(answer, dict) else {}
