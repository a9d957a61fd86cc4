"""Messages from a broker, which keeps each until it is acknowledged."""

import logging
import ssl
import sys
import threading
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

from paho.mqtt import client as mqtt
from paho.mqtt.enums import CallbackAPIVersion
from paho.mqtt.packettypes import PacketTypes
from paho.mqtt.properties import Properties
from paho.mqtt.reasoncodes import ReasonCode

from tarry.domain.errors import Refusal

MAX_WAITING = 10_000
MAX_WAITING_BYTES = 32 << 20
BATCH_BYTES = 2 << 20

_UNACKNOWLEDGED = 2000
_SESSION_S = 7 * 86_400

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Broker:
    host: str
    port: int
    tls: ssl.SSLContext | None
    username: str | None
    password: str | None


class Message(NamedTuple):
    topic: str
    payload: bytes | bytearray
    id: int
    qos: int
    connection: int


class Subscription:
    def __init__(self, broker: Broker, client_id: str, topics: Sequence[str]) -> None:
        self._broker, self._topics = broker, topics
        self._waiting: deque[Message] = deque()
        self._waiting_bytes = self._connection = 0
        self._changed = threading.Condition()
        self._closing = self._warned_of_qos = False
        self._refusal: Refusal | None = None
        client = self._client = mqtt.Client(
            CallbackAPIVersion.VERSION2, client_id, protocol=mqtt.MQTTv5, manual_ack=True
        )
        client.username_pw_set(broker.username, broker.password)
        if broker.tls:
            client.tls_set_context(broker.tls)
        client.reconnect_delay_set(1, 10)
        client.on_connect = lambda _, __, ___, reason, ____: self._connected(reason)
        client.on_connect_fail = lambda *_: logger.warning("No broker: %s", sys.exception())
        client.on_subscribe = lambda _, __, ___, reasons, ____: self._subscribed(reasons)
        client.on_disconnect = lambda _, __, ___, reason, ____: self._disconnected(reason)
        client.on_message = lambda _, __, message: self._arrived(message)

    def __enter__(self) -> Self:
        session = Properties(PacketTypes.CONNECT)  # type: ignore[no-untyped-call]
        session.SessionExpiryInterval, session.ReceiveMaximum = _SESSION_S, _UNACKNOWLEDGED
        broker = self._broker
        self._client.connect_async(broker.host, broker.port, clean_start=False, properties=session)
        self._client.loop_start()
        return self

    def __exit__(self, *exception: object) -> None:
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._client.disconnect()
        self._client.loop_stop()

    def batch(self, timeout_s: float | None = None) -> list[Message]:
        """Waits for one message, and takes those with it that came while the last were posted."""
        batch: list[Message] = []
        size = 0
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._refusal, timeout_s)
            if self._refusal:
                raise self._refusal
            while self._waiting and size < BATCH_BYTES:
                batch.append(self._waiting.popleft())
                size += len(batch[-1].payload)
            self._waiting_bytes -= size
            self._changed.notify_all()
        return batch

    def acknowledge(self, batch: Sequence[Message]) -> None:
        with self._changed:
            for message in batch:
                # On a later connection its id may be another message's. It is sent again anyway.
                if message.connection == self._connection:
                    self._client.ack(message.id, message.qos)

    def _arrived(self, message: mqtt.MQTTMessage) -> None:
        if not message.qos and not self._warned_of_qos:
            self._warned_of_qos = True
            logger.warning(
                "%r is published at QoS 0, so outages can lose it. Publish at QoS 1.", message.topic
            )
        with self._changed:
            # Reading stops here, and the broker holds the rest, even if it hangs up meanwhile.
            self._changed.wait_for(self._has_room)
            self._waiting.append(
                Message(message.topic, message.payload, message.mid, message.qos, self._connection)
            )
            self._waiting_bytes += len(message.payload)
            self._changed.notify_all()

    def _has_room(self) -> bool:
        is_full = len(self._waiting) >= MAX_WAITING or self._waiting_bytes >= MAX_WAITING_BYTES
        return self._closing or not is_full

    def _connected(self, reason: ReasonCode) -> None:
        if not reason.is_failure:
            self._client.subscribe([(topic, 1) for topic in self._topics])
        elif reason in ("Not authorized", "Bad user name or password"):
            self._give_up(f"{reason}. Set TARRY_MQTT_USERNAME and TARRY_MQTT_PASSWORD")
        elif reason == "Unsupported protocol version":
            self._give_up("it does not speak MQTT 5")
        else:
            logger.warning("The broker refuses for now: %s", reason)

    def _subscribed(self, reasons: Sequence[ReasonCode]) -> None:
        for topic, reason in zip(self._topics, reasons, strict=False):
            if reason.is_failure:
                self._give_up(f"{topic}: {reason}")
            else:
                logger.info("Subscribed to %s", topic)

    def _disconnected(self, reason: ReasonCode) -> None:
        with self._changed:
            self._connection += 1
        if not self._closing:
            logger.warning("Lost the broker: %s", reason)

    def _give_up(self, cause: str) -> None:
        with self._changed:
            self._refusal = Refusal(f"The broker refuses: {cause}.")
            self._changed.notify_all()
