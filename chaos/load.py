"""The sources, the SIEM and the admin who keep Tarry busy. Each remembers what it was told."""

import time
from collections import defaultdict
from dataclasses import dataclass, field
from itertools import count
from random import Random
from threading import Event
from typing import Any

from chaos import scenes
from chaos.client import Client
from chaos.cluster import INGESTION

SITES = ("north", "south")
SOURCES = ("camera-1", "camera-2", "reader")

_REQUESTS_A_MINUTE = 4
_LATE = _REPEATED = 0.05
_BETWEEN_REQUESTS_S = 0.1
_BETWEEN_JOBS_S = 2.0


def configure(client: Client, site: str) -> None:
    path = f"/sites/{site}"
    client.call(["admin"], "PUT", path, {"timezone": "UTC", "units": "m"})
    for name, zone in scenes.ZONES.items():
        client.call(["admin"], "PUT", f"{path}/zones/{name}", zone)
    for name, rule in scenes.RULES.items():
        client.call(["alerting"], "PUT", f"{path}/rules/{name}", rule)
    client.call(INGESTION, "POST", f"{path}/events", scenes.history(), source="old", history="true")


@dataclass
class Source:
    client: Client
    random: Random
    site: str
    name: str
    acknowledged: list[scenes.Row] = field(default_factory=list)
    expected: list[scenes.Alert] = field(default_factory=list)
    minutes: int = 0

    def run(self, stop: Event) -> None:
        """Play scenes until told to stop, and then deliver all that is still held back."""
        play = scenes.badges if self.name == "reader" else scenes.walkers
        requests: dict[int, list[scenes.Row]] = defaultdict(list)
        for number in count():
            if number % _REQUESTS_A_MINUTE == 0:
                if stop.is_set():
                    break
                self._spread(play(self.random, self.name, self.minutes), number, requests)
                self.minutes += 1
            self._post(requests.pop(number, []))
            stop.wait(_BETWEEN_REQUESTS_S)
        if self.name == "reader":
            self._spread(scenes.last_one_in(self.minutes), number, requests)
        self._post([row for rows in requests.values() for row in rows])

    def _spread(
        self, scene: scenes.Scene, first: int, requests: dict[int, list[scenes.Row]]
    ) -> None:
        self.expected += scene.alerts
        for index, parcel in enumerate(sorted(scene.parcels, key=lambda rows: rows[0]["time"])):
            number = first + index * _REQUESTS_A_MINUTE // len(scene.parcels)
            if self.random.random() < _LATE:
                number += self.random.randint(1, 20)
            requests[number] += parcel
            if self.random.random() < _REPEATED:
                requests[number + self.random.randint(0, 20)] += parcel

    def _post(self, rows: list[scenes.Row]) -> None:
        path = f"/sites/{self.site}/{'events' if self.name == 'reader' else 'positions'}"
        receipt = self.client.call(INGESTION, "POST", path, rows, source=self.name)
        if receipt["accepted"] + receipt["duplicates"] != len(rows):
            self.client.wrong_answers.append(f"POST {path} of {len(rows)} good rows: {receipt}")
        self.acknowledged += rows


@dataclass
class FeedReader:
    client: Client
    records: list[dict[str, Any]] = field(default_factory=list)
    cursor: str = ""

    def run(self, stop: Event) -> None:
        # Close behind the writers, because only there could a cursor pass an open transaction.
        while not stop.wait(0.05):
            self.catch_up()

    def catch_up(self) -> None:
        while True:
            page = self.client.call(["alerting"], "GET", "/alerts/feed", after=self.cursor)
            self.records += page["items"]
            self.cursor = page["next_cursor"]
            if not page["has_more"]:
                return


@dataclass
class Admin:
    client: Client
    random: Random
    jobs: list[str] = field(default_factory=list)

    def run(self, stop: Event) -> None:
        bodies = {
            "rebuilds": None,
            "trainings": scenes.days(-2, -1),
            "backtests": scenes.days(0, 0),
        }
        while not stop.wait(self.random.uniform(0, 2 * _BETWEEN_JOBS_S)):
            kind = self.random.choice(list(bodies))
            self.ask(self.random.choice(SITES), kind, bodies[kind])

    def keep_workers_busy(self) -> None:
        """Return once a job is running, or after a second if the workers are down."""
        self.ask(SITES[0], "rebuilds", None)
        last = self.ask(SITES[1], "backtests", scenes.days(0, 6))
        for _ in range(20):
            if self.client.call(["training"], "GET", f"/jobs/{last}")["status"] != "queued":
                return
            time.sleep(0.05)

    def ask(self, site: str, kind: str, body: object) -> str:
        job_id: str = self.client.call(["training"], "POST", f"/sites/{site}/{kind}", body)["id"]
        self.jobs.append(job_id)
        return job_id
