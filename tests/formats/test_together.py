"""Small bodies that are decoded as one give what each gives alone."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tarry_ingestion.formats import POSITIONS, Reading, decode
from tarry_ingestion.formats.together import Together, decode_together

GOOD = {"track": "a", "time": "2026-03-02T09:00:00Z", "x": 1, "y": 2.5}
ODD = [None, True, "", "007", 7, 1.5, "1.5", [], {}, "2026-03-02T09:00:00", "x" * 200, "],["]

rows = st.one_of(
    st.integers(0, 999).map(lambda x: GOOD | {"x": x}),
    st.builds(lambda k, v: GOOD | {k: v}, st.sampled_from([*GOOD, "class"]), st.sampled_from(ODD)),
    st.sampled_from(ODD),
)
bodies = st.one_of(
    st.lists(rows, max_size=4).map(lambda each: f" {json.dumps(each)}\n".encode()),
    st.sampled_from([b"", b"[", b"[1],[2]", b'[{"track": "', b'"}]', b"{}", b"[NaN]"]),
)


def alone(body):
    return decode(body, "application/json", POSITIONS, Reading("UTC"))


@given(st.lists(bodies, min_size=1, max_size=6))
def test_no_body_changes_what_another_gives(sent):
    for body, decoded in zip(sent, decode_together(sent, POSITIONS), strict=True):
        if body.startswith(b" [") and body != b" []\n":
            assert decoded.rows.equals(alone(body).rows)
            assert decoded.rejected == alone(body).rejected
        else:
            assert decoded is None


@pytest.mark.parametrize(("other", "heights"), [(b"[1]", [1, 0]), (b'["\xff"]', [None, None])])
def test_bodies_of_one_turn_are_answered_together_or_left_to_go_alone(other, heights):
    async def both():
        together = Together(POSITIONS)
        return await asyncio.gather(*map(together.decode, [json.dumps([GOOD]).encode(), other]))

    assert [each and each.rows.height for each in asyncio.run(both())] == heights
