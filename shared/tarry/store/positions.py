"""The log of positions."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt
import polars as pl
import pyarrow as pa
from pgpq import ArrowToPostgresBinaryEncoder
from sqlalchemy import Connection

from tarry.domain.samples import Ints, Samples, no_classes
from tarry.domain.times import SECOND, Micros, to_datetime
from tarry.store.database import arrays, driver, run

_SCHEMA = pa.schema(
    {
        "track_id": pa.int64(),
        "time": pa.timestamp("us", "UTC"),
        "x": pa.float64(),
        "y": pa.float64(),
        "z": pa.float64(),
        "history": pa.bool_(),
        "class": pa.large_string(),
    }
)

# Arrays in their binary form become NumPy's without a Python object for each value.
AS_COLUMNS = """
    array_send(array_agg(track_id)), array_send(array_agg(time)), array_send(array_agg(x)),
    array_send(array_agg(y)), array_send(array_agg(coalesce(z, 'NaN'))),
    array_send(array_agg(history)), CASE WHEN count(class) > 0 THEN array_agg(class) END
"""
_TYPES = ("i8", "i8", "f8", "f8", "f8", "?")
_ARRAY_HEADER_BYTES = 20
_YEAR_2000 = 946_684_800 * SECOND
"""From which PostgreSQL counts its microseconds."""


class Around(NamedTuple):
    """Asks for a track's samples from `first` to `last`, and those that give them their meaning."""

    track_id: int
    first: Micros
    last: Micros
    horizon: Micros
    """How far to look for the nearest sample on each side."""


def encode(samples: Samples) -> bytes:
    """The samples in `COPY`'s binary format."""
    track_id, time, x, y, z, history, class_ = samples
    columns = [track_id, time, x, y, pa.array(z, from_pandas=True), history, class_.to_arrow()]
    encoder = ArrowToPostgresBinaryEncoder(_SCHEMA)
    batch = pa.record_batch(columns, schema=_SCHEMA)
    return encoder.write_header() + encoder.write_batch(batch) + encoder.finish()


def append(db: Connection, encoded: bytes) -> None:
    with driver(db).cursor().copy("COPY positions FROM STDIN (FORMAT binary)") as copy:
        copy.write(encoded)


def around(db: Connection, asked: Sequence[Around], grace: Micros) -> tuple[Samples, Ints]:
    """The samples, and for each the index of the question that it answers.

    An answer runs from the sample before `first` until `grace` past the sample after `last`.
    """
    *columns, answers = run(
        db,
        f"""SELECT {AS_COLUMNS}, array_send(array_agg(place - 1))
            FROM unnest(%(id)s::bigint[], %(first)s::bigint[], %(last)s::bigint[],
                        %(horizon)s::bigint[])
                 WITH ORDINALITY AS _ (id, first, last, horizon, place),
            LATERAL (SELECT
                coalesce((SELECT time FROM positions
                          WHERE track_id = id AND time BETWEEN %(earliest)s AND %(latest)s
                            AND time < instant(first) AND time >= instant(first - horizon)
                          ORDER BY time DESC LIMIT 1), instant(first)) AS low,
                coalesce((SELECT instant(micros(time) + %(grace)s::bigint) FROM positions
                          WHERE track_id = id AND time BETWEEN %(earliest)s AND %(latest)s
                            AND time > instant(last) AND time <= instant(last + horizon)
                          ORDER BY time LIMIT 1), instant(last)) AS high OFFSET 0) AS bounds,
            LATERAL (SELECT * FROM positions
                     WHERE track_id = id AND time BETWEEN %(earliest)s AND %(latest)s
                       AND time BETWEEN low AND high OFFSET 0) AS found""",
        **arrays(asked, "id", "first", "last", "horizon"),
        grace=grace,
        # Bounds that hold for all questions let TimescaleDB leave most chunks out of the plan.
        earliest=to_datetime(min(each.first - each.horizon for each in asked)),
        latest=to_datetime(max(each.last + each.horizon for each in asked) + grace),
    ).fetchall()[0]
    return as_samples(columns), unpack(answers, "i8")


def between(db: Connection, track_id: int, after: Micros, until: Micros) -> Samples:
    """In order of time."""
    sql = f"""SELECT {AS_COLUMNS} FROM (
                  SELECT * FROM positions
                  WHERE track_id = %(id)s::bigint AND time > %(after)s AND time <= %(until)s
                  ORDER BY time) AS found"""
    found = run(db, sql, id=track_id, after=to_datetime(after), until=to_datetime(until))
    return as_samples(found.fetchall()[0])


def walk(db: Connection, track_id: int, time: Micros, stop_id: int, limit: int) -> Samples:
    """From this track and time on, in order of track and time, up to the track `stop_id`."""
    sql = f"""SELECT {AS_COLUMNS} FROM (
                  (SELECT * FROM positions WHERE track_id = %(id)s::bigint AND time >= %(time)s
                   ORDER BY time LIMIT %(limit)s)
                  UNION ALL
                  (SELECT * FROM positions
                   WHERE track_id > %(id)s::bigint AND track_id < %(stop)s::bigint
                   ORDER BY track_id, time LIMIT %(limit)s)
                  ORDER BY track_id, time LIMIT %(limit)s) AS found"""
    found = run(db, sql, id=track_id, time=to_datetime(time), stop=stop_id, limit=limit)
    return as_samples(found.fetchall()[0])


def as_samples(columns: Sequence[Any]) -> Samples:
    """From a row that was selected with `AS_COLUMNS`."""
    track_id, time, x, y, z, history = map(unpack, columns, _TYPES)
    class_ = pl.Series(columns[-1], dtype=pl.String) if columns[-1] else no_classes(len(time))
    return Samples(track_id, time + _YEAR_2000, x, y, z, history, class_)


def unpack(array: bytes | None, type_: str) -> npt.NDArray[Any]:
    """What `array_send` has made of an array without nulls: each value follows its length."""
    if array is None:
        return np.zeros(0, type_)
    items = np.frombuffer(
        array, [("length", ">i4"), ("value", f">{type_}")], -1, _ARRAY_HEADER_BYTES
    )
    return items["value"].astype(type_)
