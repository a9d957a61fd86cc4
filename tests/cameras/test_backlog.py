"""What the forwarder keeps for cameras that are not set up yet."""

import random

import pytest

from tarry.domain.errors import Refusal
from tarry_cli.forward import backlog
from tarry_cli.forward.backlog import open_backlog


class Site:
    """Takes the messages of the cameras that are set up. A message's first letter is its camera."""

    def __init__(self, cameras):
        self.cameras, self.stored, self.posts = set(cameras), set(), []

    def post(self, payloads, source):
        self.posts.append(payloads)
        self.stored |= {each for each in payloads if each[0] in self.cameras}
        return " ".join(sorted({chr(each[0]) for each in set(payloads) - self.stored})) or None


def work_off(path, site):
    with open_backlog(path) as kept:
        while kept.pause_s == 0:
            kept.retry(site.post)
        return kept.pause_s


@pytest.mark.parametrize("seed", range(3))
def test_each_cameras_messages_arrive_once_it_is_set_up_whatever_the_others_do(seed, tmp_path):
    path, chance, site = tmp_path / "kept", random.Random(seed), Site(b"a")
    messages = [b"%c%d" % (chance.choice(b"abcd"), n) for n in range(40)]
    with open_backlog(path) as kept:
        for start in range(0, 40, 5):
            if reason := site.post(batch := messages[start : start + 5], None):
                kept.keep(batch, None, reason)
    assert path.stat().st_mode & 0o077 == 0
    for camera in chance.sample(b"bcd", 3):
        site.cameras.add(camera)
        pause_s = work_off(path, site)
        assert site.stored == {each for each in messages if each[0] in site.cameras}
    assert pause_s is None


def test_only_one_refused_message_is_tried_again_and_again(tmp_path):
    with open_backlog(tmp_path / "kept") as kept:
        kept.keep([b"a1", b"a2", b"b1", b"a3", b"b2"], "hall", "b")
    assert work_off(tmp_path / "kept", Site(b"a")) > 0
    work_off(tmp_path / "kept", later := Site(b"a"))
    assert later.posts == [[b"b1"]]


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 100_000), ("MAX_AGE_S", 0)])
def test_past_a_limit_the_oldest_are_dropped(limit, value, tmp_path, monkeypatch, caplog):
    messages = [b"a%099d" % n for n in range(1000)]
    with monkeypatch.context() as patch, open_backlog(tmp_path / "kept") as kept:
        patch.setattr(backlog, limit, value)
        kept.keep(messages, None, "a")
    work_off(tmp_path / "kept", site := Site(b"a"))
    dropped = len(messages) - len(site.stored)
    assert site.stored == set(messages[dropped:])
    assert f"Dropped the oldest {dropped} " in caplog.text
    assert bool(site.stored) == (limit == "MAX_BYTES")


@pytest.mark.parametrize("name", ["damaged", "damaged/below"])
def test_a_file_that_cannot_be_used_is_explained(name, tmp_path):
    (tmp_path / "damaged").write_text("Not a database. " * 20)
    with pytest.raises(Refusal, match="damaged"), open_backlog(tmp_path / name):
        pass
