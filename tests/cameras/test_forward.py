"""`tarry forward` between a real broker and a real Tarry, either of which may be down."""

import os
import sqlite3
import subprocess
from contextlib import ExitStack, closing, contextmanager

import httpx
import pytest

from chaos.ports import free_port
from tarry.domain.errors import Invalid, Refusal
from tarry_cli.forward import subscription
from tarry_cli.forward.forwarder import Route, broker_at
from tarry_cli.forward.poster import Poster
from tarry_cli.forward.subscription import Broker, Subscription
from tests.api import SQUARE
from tests.cameras.mosquitto import LOGIN, Mosquitto
from tests.cameras.payloads import FLAT, FRAME, Seen, deepstream_minimal, onvif_json, onvif_xml
from tests.running import ADMIN_KEY, TARRY, answers, eventually

CREDENTIALS = {
    "TARRY_KEY": ADMIN_KEY,
    **{f"TARRY_MQTT_{name.upper()}": value for name, value in LOGIN.items()},
}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    broker = Mosquitto(tmp_path_factory.mktemp("mosquitto"))
    broker.start()
    yield broker
    broker.stop()


@contextmanager
def running(log, environment, *arguments):
    """Killed at the end, with no chance to finish anything."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [*TARRY, *arguments], env=os.environ | environment, stderr=output
        )
    try:
        yield
    finally:
        process.kill()
        process.wait()


def test_nothing_is_lost_to_outages_or_to_a_poison_message(broker, tarry, site, tmp_path):
    site.zone(polygon=SQUARE)
    for camera in ("east", "west"):
        site.source(camera, calibration=FLAT, frame_size=FRAME)
    port, log, published = free_port(), tmp_path / "forward.log", []
    environment = {
        "TARRY_URL": f"http://127.0.0.1:{port}",
        **CREDENTIALS,
    }
    command = [
        *("forward", f"mqtts://127.0.0.1:{broker.tls_port}", "--ca-file", broker.certificate),
        *("--topic", "cameras/+", "--source-level", "2", "--site", site.name, "--format", "onvif"),
        *("--state-dir", tmp_path),
    ]

    def publish(camera, write=onvif_xml, poison=()):
        seen = [Seen(str(len(published) + n), 0) for n in range(20)]
        published.extend((camera, each.track) for each in seen)
        messages = list(map(write, seen))
        broker.publish(f"cameras/{camera}", [*messages[:7], *poison, *messages[7:]])

    def logged(text):
        eventually(lambda: text in log.read_text())

    def all_arrive():
        eventually(lambda: len(site.visits()) >= len(published))
        assert sorted((each["source"], each["track"]) for each in site.visits()) == sorted(
            published
        )

    with running(log, environment, *command):
        logged("Subscribed")
        publish("east", poison=[b"\xff<", "<!DOCTYPE a><a/>"])
        logged("has not taken")
    publish("west", onvif_json)
    with running(log, environment, *command), ExitStack() as later:
        logged("has not taken")
        broker.stop()
        logged("Lost the broker")
        serve = ("serve", "ingestion", "--port", str(port))
        later.enter_context(running(tmp_path / "tarry.log", tarry.environment, *serve))
        broker.start()
        publish("east")
        eventually(lambda: answers(environment["TARRY_URL"]))
        all_arrive()
        logged("DTD")


@pytest.mark.slow
def test_a_camera_that_is_calibrated_late_loses_nothing(broker, tarry, site, tmp_path):
    site.zone(polygon=SQUARE)
    site.source("east", calibration=FLAT, frame_size=FRAME)
    log, environment = tmp_path / "forward.log", {"TARRY_URL": tarry.url, **CREDENTIALS}
    command = [
        *("forward", f"mqtt://127.0.0.1:{broker.port}", "--topic", "late", "--site", site.name),
        *("--format", "deepstream", "--state-dir", tmp_path),
    ]
    messages = [
        deepstream_minimal(Seen(str(n), 0), camera)
        for n in range(20)
        for camera in ("east", "west")
    ]
    with running(log, environment, *command):
        eventually(lambda: "Subscribed" in log.read_text())
        broker.publish("late", messages)
        eventually(lambda: len(site.visits()) == 20 and "west needs one" in log.read_text())
    [file] = tmp_path.glob("*.sqlite")
    with closing(sqlite3.connect(file)) as kept:
        assert not any(b"east" in each for (each,) in kept.execute("SELECT payload FROM messages"))
    site.source("west", calibration=FLAT, frame_size=FRAME)
    with running(log, environment, *command):
        eventually(lambda: len(site.visits()) == 40)


def subscribed(broker, name, caplog):
    caplog.set_level("INFO")
    return Subscription(Broker("127.0.0.1", broker.port, None, *LOGIN.values()), name, [name])


def test_only_what_was_not_acknowledged_comes_again(broker, caplog):
    with subscribed(broker, "again", caplog) as first:
        eventually(lambda: "Subscribed" in caplog.text)
        broker.publish("again", ["stored"])
        first.acknowledge(first.batch())
        broker.publish("again", ["not stored"])
        first.batch()
    with subscribed(broker, "again", caplog) as second:
        assert [message.payload for message in second.batch()] == [b"not stored"]


def test_few_messages_wait_in_memory_and_qos_0_is_warned_of(broker, caplog, monkeypatch):
    monkeypatch.setattr(subscription, "MAX_WAITING", 3)
    sent, received = [b"%d" % n for n in range(50)], []
    with subscribed(broker, "flood", caplog) as flooded:
        eventually(lambda: "Subscribed" in caplog.text)
        broker.publish("flood", sent, qos=0)
        while len(received) < len(sent):
            batch = flooded.batch()
            assert len(batch) <= 3
            received += [message.payload for message in batch]
    assert received == sent
    assert caplog.text.count("QoS 0") == 1


def test_a_wrong_password_is_explained(broker):
    stranger = Subscription(Broker("127.0.0.1", broker.port, None, "tarry", "wrong"), "a", ["a"])
    with stranger, pytest.raises(Refusal, match="TARRY_MQTT_PASSWORD"):
        stranger.batch()


def test_a_broker_with_an_unknown_certificate_is_not_trusted(broker, caplog):
    with Subscription(broker_at(f"mqtts://127.0.0.1:{broker.tls_port}", None, None), "b", ["b"]):
        eventually(lambda: "CERTIFICATE_VERIFY_FAILED" in caplog.text)


def test_a_message_that_tarry_fails_on_is_dropped_but_a_wrong_key_is_waited_out(monkeypatch):
    monkeypatch.setattr("time.sleep", lambda _: None)
    stored, outage = [], [401, 404, 503, 500, 500, 500, 500, 500, 500, 500, 500]

    def answer(request):
        if outage or b"fatal" in request.content:
            return httpx.Response(outage.pop() if outage else 500, json={"detail": "No."})
        stored.extend(request.content.split())
        return httpx.Response(200, json={"rejected": []})

    http = httpx.Client(transport=httpx.MockTransport(answer))
    Poster(http, "http://127.0.0.1/").post([b"a", b"fatal", b"b"], None)
    assert stored == [b"a", b"b"]


@pytest.mark.parametrize("url", ["broker", "http://a", "mqtt://a:b", "mqtt://me:secret@a"])
def test_a_malformed_broker_is_refused(url):
    with pytest.raises(Invalid):
        broker_at(url, None, None)


@pytest.mark.parametrize(
    ("topic", "level"), [("a/#/b", None), ("a+", None), ("", None), ("a/+", 3)]
)
def test_a_malformed_topic_is_refused(topic, level):
    with pytest.raises(Invalid, match="--topic"):
        Route([topic], "hq", "axis", None, level)
