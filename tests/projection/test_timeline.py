"""A timeline answers like a plain list, whatever has been packed away or forgotten."""

import random

import pytest

from tarry.domain.timeline import Timeline
from tarry.domain.times import SECOND, merge_spans
from tarry.domain.visits import Leg, Visit


def visit(rng, track, start):
    until = start + rng.choice([0, 1, 5, 50, 70, 400]) * SECOND
    later = [Leg(-track, "b", rng.randint(start, until), until, None)] * (rng.random() < 0.1)
    legs = (Leg(track, "a", start, until, None, vanished=(1.5, 2.0)), *later)
    return Visit(1, 1, "track", "ab"[track % 2], start, until, False, False, legs)


@pytest.mark.parametrize("seed", range(6))
def test_packing_and_forgetting_change_no_answer(seed):
    rng, timeline, held, since = random.Random(seed), Timeline(), {}, 0
    for step in range(1, 1200):
        old = rng.choice([None, None, None, *rng.sample(list(held.values()), min(len(held), 1))])
        if old:
            new = rng.choice([None, visit(rng, old.legs[0].track_id, old.start)])
            del held[old.key]
        else:
            new = visit(rng, step, rng.randint(max(step - 300, 0), step) // 2 * 2 * SECOND)
        new = new if new and new.until >= since else None
        if old or new:
            timeline.replace(old, new)
        if new:
            held[new.key] = new
        if rng.random() < 0.05:
            timeline.pack((step - rng.randrange(100)) * SECOND)
        if rng.random() < 0.01:
            timeline.forget(since := max(since, (step - 500) * SECOND))
        if rng.random() < 0.1:
            first = rng.randint(since, step * SECOND)
            last, class_ = first + rng.randrange(90 * SECOND), rng.choice([None, "a"])
            found = timeline.of_class(class_)
            own = [v for v in held.values() if class_ in (None, v.class_)]
            near = {v for v in own if v.start <= last and v.until >= first}
            busy = merge_spans((max(v.start, first), min(v.until, last)) for v in near)
            starting = {v for v in own if any(first <= leg.start <= last for leg in v.legs)}

            assert found.count(first, last) == sum(first <= v.start < last for v in own)
            assert found.busy.within(first, last) == sum(end - start for start, end in busy)
            assert set(found.with_legs_starting(first, last)) >= starting
            assert sorted(found.overlapping(first, last), key=str) == sorted(near, key=str)
