"""One attempt at a delivery, to receivers that give no proper answer."""

import asyncio
import socket

import httpx

from tarry_alerting.webhooks import attempts


def attempt(url):
    async def once():
        async with httpx.AsyncHTTPTransport() as transport:
            return await attempts.attempt(transport, httpx.Request("POST", url, content=b"{}"))

    return asyncio.run(once())


def test_a_receiver_that_keeps_sending_headers_is_given_up_on(receiver, monkeypatch):
    def stalling(request):
        while True:
            request.wfile.write(b"HTTP/1.1 102 Processing\r\n\r\n")

    monkeypatch.setattr(attempts, "TIMEOUT_S", 0.1)
    assert "did not answer within" in attempt(receiver.endpoint(stalling).url).reason


def test_a_receiver_that_is_away_is_no_fault_of_the_record():
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        failure = attempt(f"http://127.0.0.1:{deaf.getsockname()[1]}")
    assert failure.reason.startswith("No connection")
    assert not failure.may_be_the_records
