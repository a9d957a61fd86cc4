"""One site through the public API, with times as seconds from a fixed Monday morning."""

from datetime import UTC, datetime, timedelta

from tests.running import eventually

ORIGIN = datetime(2026, 3, 2, 9, tzinfo=UTC)
DAY = 86_400
SQUARE = [[0, 0], [10, 0], [10, 10], [0, 10]]
IN, OUT = (5, 5), (15, 5)


def at(time):
    moment = time if isinstance(time, datetime) else ORIGIN + timedelta(seconds=time)
    return moment.isoformat()


def seconds(text):
    return text and (datetime.fromisoformat(text) - ORIGIN).total_seconds()


def day(offset):
    return str(ORIGIN.date() + timedelta(days=offset))


def samples(track, place, first, last=None, **more):
    """One a second, both ends included."""
    times = (first + step for step in range(int((first if last is None else last) - first) + 1))
    return [{"track": track, "time": at(t), "x": place[0], "y": place[1], **more} for t in times]


def stay(track, start, length, **more):
    """A visit to the square, and enough time outside to end it."""
    end = start + length
    return samples(track, IN, start, end - 1, **more) + samples(track, OUT, end, end + 4, **more)


def event(track, time, type_, zone="z", **more):
    return {"track": track, "time": at(time), "zone": zone, "type": type_, **more}


def badged(track, start, length, zone="z"):
    return [event(track, start, "enter", zone), event(track, start + length, "exit", zone)]


def ok(response):
    assert response.is_success, response.text
    return response.json() if response.content else None


def refused(response, status):
    """The problem's detail."""
    assert response.status_code == status, response.text
    assert response.headers["content-type"] == "application/problem+json"
    assert response.json()["status"] == status
    return response.json()["detail"]


class Site:
    def __init__(self, http, name):
        self.http, self.name, self.path = http, name, f"/v1/sites/{name}"

    def request(self, method, path="", body=None, **query):
        return self.http.request(method, self.path + path, json=body, params=query)

    def put(self, **settings):
        self.settle(ok(self.request("PUT", "", {"timezone": "UTC", "units": "m", **settings})))
        return self

    def zone(self, name="z", **settings):
        return self.settle(ok(self.request("PUT", f"/zones/{name}", settings)))

    def source(self, name, **settings):
        return self.settle(ok(self.request("PUT", f"/sources/{name}", settings)))

    def rule(self, name, kind, zone="z", **settings):
        return ok(self.request("PUT", f"/rules/{name}", {"kind": kind, "zone": zone, **settings}))

    def usual(self):
        """The square zone, and a limit of 15 s on stays in it."""
        self.zone(polygon=SQUARE)
        self.rule("limit", "limit", metric="max_duration", limit=15)
        return self

    def settle(self, answer):
        if answer.get("rebuild"):
            self.result(answer["rebuild"])
        return answer

    def post(self, rows, **query):
        kind = "events" if rows and "type" in rows[0] else "positions"
        return ok(self.request("POST", f"/{kind}", rows, **query))

    def one_by_one(self, rows, **query):
        for row in rows:
            self.post([row], **query)

    def items(self, path, **query):
        path, items, after = path if path.startswith("/v1") else self.path + path, [], ""
        while True:
            page = ok(self.http.get(path, params={**query, "after": after}))
            items += page["items"]
            if not page["has_more"]:
                return items
            after = page["next_cursor"]

    def visits(self, **query):
        return self.items("/visits", **query)

    def spans(self, **query):
        return [(seconds(visit["start"]), seconds(visit["end"])) for visit in self.visits(**query)]

    def metrics(self, metric, start, end, zone="z", **query):
        between = {"from": at(start), "to": at(end)}
        return self.items(f"/zones/{zone}/metrics", metric=metric, **between, **query)

    def values(self, *args, **query):
        return [window["value"] for window in self.metrics(*args, **query)]

    def feed(self):
        return self.items("/v1/alerts/feed", site=self.name)

    def alerts(self):
        """The latest record of each alert that stands."""
        latest = {record["alert_id"]: record for record in self.feed()}
        return [record for record in latest.values() if record["action"] != "withdrawn"]

    def raised(self):
        return sorted((seconds(alert["time"]), alert["track"]) for alert in self.alerts())

    def job(self, job_id):
        def finished():
            job = ok(self.http.get(f"/v1/jobs/{job_id}"))
            return job["status"] in ("succeeded", "failed") and job

        return eventually(finished)

    def result(self, job_id):
        job = self.job(job_id)
        assert job["status"] == "succeeded", job["error"]
        return job["result"]

    def run(self, jobs, body=None):
        return self.result(ok(self.request("POST", f"/{jobs}", body))["id"])

    def train(self, first, last, **more):
        return self.run("trainings", {"from": day(first), "to": day(last), **more})

    def backtest(self, first, last):
        return self.run("backtests", {"from": day(first), "to": day(last)})["alerts"]


def working_days(first, last, zone="z"):
    """Twelve badged stays of 10 to 32 s on each day, from 09:00 to about 17:00."""
    return [
        row
        for offset in range(first, last + 1)
        for n in range(12)
        for row in badged(
            f"p{n}",
            offset * DAY + n * 2400 + offset % 14 * 97,
            10 + (7 * n + 5 * offset) % 23,
            zone,
        )
    ]


def bearer(key):
    return {"Authorization": f"Bearer {key}"}
