"""Gzipped request bodies."""

import gzip
import json
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tarry.web.encodings import Unpacker
from tests.api import badged, ok, refused

GZIPPED = {"Content-Type": "application/json", "Content-Encoding": "gzip"}
EMPTY_LIST = gzip.compress(b"[]", mtime=0)


def test_any_route_takes_a_gzipped_body(http, room):
    def send(method, path, body):
        packed = gzip.compress(json.dumps(body).encode())
        parts = iter([packed[:5], packed[5:]])
        return ok(http.request(method, room.path + path, content=parts, headers=GZIPPED))

    assert send("POST", "/events", badged("A", 0, 20))["accepted"] == 2
    assert send("PUT", "/sources/door", {"track_timeout": 7})["track_timeout"] == 7
    ok(http.get(room.path, headers=GZIPPED))


@pytest.mark.parametrize(("method", "path"), [("PUT", "/roster"), ("POST", "/positions")])
@pytest.mark.parametrize(
    ("content", "status", "cause"),
    [
        (lambda: gzip.compress(b" " * (4 << 20)) * 900, 413, "16 MiB"),
        (lambda: gzip.compress(b"") * 1001, 413, "joins"),
        (lambda: b"[]", 400, "not the gzip"),
        (lambda: EMPTY_LIST + b"more", 400, "not the gzip"),
        (lambda: EMPTY_LIST[:-1], 400, "cut short"),
    ],
)
def test_a_bad_gzip_is_refused_with_its_cause(http, site, method, path, content, status, cause):
    response = http.request(method, site.path + path, content=content(), headers=GZIPPED)
    assert cause in refused(response, status)


@pytest.mark.parametrize("encoding", ["br", "deflate", "gzip, gzip"])
def test_another_encoding_is_told_which_to_use(http, site, encoding):
    headers = {**GZIPPED, "Content-Encoding": encoding}
    response = http.post(f"{site.path}/positions", content=EMPTY_LIST, headers=headers)
    assert "gzipped once" in refused(response, 415)
    assert response.headers["Accept-Encoding"] == "gzip"


@settings(max_examples=30)
@given(
    st.lists(st.tuples(st.binary(max_size=2), st.sampled_from([1, 99, 1 << 20])), max_size=3),
    st.lists(st.integers(0, 3000), max_size=5),
)
def test_a_body_unpacks_the_same_wherever_it_is_cut(members, cuts):
    plain = [text * times for text, times in members]
    packed, unpacker = b"".join(gzip.compress(each, mtime=0) for each in plain), Unpacker()
    pieces = [
        piece
        for start, end in pairwise([0, *sorted(cuts), None])
        for piece in unpacker.unpack(packed[start:end], is_last=end is None)
    ]
    assert b"".join(pieces) == b"".join(plain)
    assert all(len(piece) <= 1 << 20 for piece in pieces)
