"""The loop: take a batch, post it or keep it, and only then acknowledge it."""

import os
import re
import ssl
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass
from hashlib import sha256
from pathlib import Path
from urllib.parse import urlsplit

import httpx

from tarry.domain.errors import Invalid
from tarry.domain.settings import SLUG
from tarry_cli.connection import open_http
from tarry_cli.forward.backlog import open_backlog
from tarry_cli.forward.poster import Poster
from tarry_cli.forward.subscription import Broker, Subscription
from tarry_ingestion.cameras import FORMATS
from tarry_ingestion.cameras.decoding import cameras_in
from tarry_ingestion.cameras.format import Format

_PORTS = {"mqtt": 1883, "mqtts": 8883}
_FILTER = re.compile(r"((\+|[^/+#]*)/)*(\+|#|[^/+#]*)")


@dataclass(frozen=True)
class Route:
    topics: Sequence[str]
    site: str
    format: str
    source: str | None
    source_level: int | None

    def __post_init__(self) -> None:
        if self.format not in FORMATS or self.format == "mot":
            live = ", ".join(name for name in FORMATS if name != "mot")
            raise Invalid(f"--format must be one of {live}.")
        for option, name in (("--site", self.site), ("--source", self.source)):
            if name is not None and not re.fullmatch(SLUG, name):
                raise Invalid(f"{option} must be up to 64 of A-Z, a-z, 0-9, _ . and -.")
        if self.source and self.source_level:
            raise Invalid("Give only one of --source and --source-level.")
        for topic in self.topics:
            if not topic or not _FILTER.fullmatch(topic):
                raise Invalid(f"--topic {topic!r} is no filter: + and # must be whole levels.")
            if (self.source_level or 0) > topic.count("/") + 1:
                raise Invalid(f"--topic {topic!r} has no level {self.source_level}.")

    @property
    def client_id(self) -> str:
        """The same at each start, so that the broker's session is found again."""
        return _name(*astuple(self))

    def source_of(self, topic: str) -> str | None:
        if self.source_level is None:
            return self.source
        return "".join(topic.split("/")[self.source_level - 1 : self.source_level]) or "default"


def broker_at(url: str, ca_file: Path | None, cert_file: Path | None) -> Broker:
    try:
        parts = urlsplit(url)
        host, port = parts.hostname or "", parts.port or _PORTS[parts.scheme]
        is_url = bool(host) and parts.scheme in _PORTS
    except (ValueError, KeyError):
        is_url = False
    if not is_url:
        raise Invalid("The broker must be like mqtt://host:1883 or mqtts://host:8883.")
    if parts.username or parts.password:
        raise Invalid("Put the credentials in TARRY_MQTT_USERNAME and TARRY_MQTT_PASSWORD.")
    tls = None
    if parts.scheme == "mqtts":
        try:
            tls = ssl.create_default_context(cafile=ca_file)
            if cert_file:
                tls.load_cert_chain(cert_file)
        except OSError as error:
            raise Invalid(f"--ca-file or --cert-file is not usable PEM: {error}") from None
    elif ca_file or cert_file:
        raise Invalid("Certificates need a broker like mqtts://host.")
    credentials = (os.environ.get(f"TARRY_MQTT_{name}") for name in ("USERNAME", "PASSWORD"))
    return Broker(host, port, tls, *credentials)


def tarry_from_environment() -> httpx.Client:
    url = os.environ.get("TARRY_URL", "")
    key = os.environ.get("TARRY_KEY") or os.environ.get("TARRY_ADMIN_KEY")
    if not url.startswith(("http://", "https://")) or not key:
        raise Invalid("Set TARRY_URL, and TARRY_KEY to a key with the scope ingest.")
    return open_http(url, key, timeout_s=60)


def run(broker: Broker, route: Route, client_id: str | None, state_dir: Path) -> None:
    client_id = client_id or route.client_id
    path = f"/v1/sites/{route.site}/positions/{route.format}"
    with (
        tarry_from_environment() as http,
        open_backlog(state_dir / f"{_name(broker.host, client_id, path)}.sqlite") as backlog,
        Subscription(broker, client_id, route.topics) as subscription,
    ):
        poster = Poster(http, path)
        while True:
            batch = subscription.batch(backlog.pause_s)
            by_source = defaultdict(list)
            for message in batch:
                by_source[route.source_of(message.topic)].append(message.payload)
            for source, payloads in by_source.items():
                if poster.post(payloads, source):
                    # A kept copy of what is stored would bring a track back after its erasure.
                    for own in _by_camera(FORMATS[route.format], payloads):
                        if reason := poster.post(own, source):
                            backlog.keep(own, source, reason)
            subscription.acknowledge(batch)
            backlog.retry(poster.post)


def _by_camera(format_: Format, payloads: Iterable[bytes | bytearray]) -> Iterable[list[bytes]]:
    groups = defaultdict(list)
    for payload in map(bytes, payloads):
        groups[cameras_in(format_, payload)].append(payload)
    return groups.values()


def _name(*parts: object) -> str:
    return f"tarry-{sha256(repr(parts).encode()).hexdigest()[:16]}"
