"""A loopback server that takes webhooks, and answers as each test tells it to."""

from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple
from uuid import uuid4

from tests.running import eventually


class Call(NamedTuple):
    headers: dict
    body: bytes


class Endpoint:
    def __init__(self, url, answer):
        self.url, self.answer, self.calls = url, answer, []

    def awaited(self, count):
        eventually(lambda: len(self.calls) >= count)
        return self.calls


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        endpoint = self.server.endpoints[self.path]
        answer = endpoint.answer
        endpoint.calls.append(Call(dict(self.headers), self.body))
        answer(self)

    def handle(self):
        with suppress(ConnectionError):
            super().handle()

    def reply(self, status, headers=()):
        self.send_response(status)
        for name, value in {"Content-Length": "0", **dict(headers)}.items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *_):
        pass


def saying(status, headers=()):
    return lambda request: request.reply(status, headers)


def hanging(request):
    """Until the sender gives up."""
    request.rfile.read(1)


class Receiver(ThreadingHTTPServer):
    def __init__(self, listening):
        super().__init__(listening.getsockname(), Handler, bind_and_activate=False)
        self.socket.close()
        self.socket, self.endpoints = listening, {}
        self.url = f"http://127.0.0.1:{listening.getsockname()[1]}"

    def __enter__(self):
        Thread(target=self.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def endpoint(self, answer=None, below="/hooks"):
        path = f"{below}/{uuid4().hex}"
        self.endpoints[path] = Endpoint(self.url + path, answer or saying(204))
        return self.endpoints[path]
