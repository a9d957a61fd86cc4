"""Takes positions into the log and projects them. There is no Python object for a position."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from tarry.domain.errors import Conflict, Refusal, TooLarge
from tarry.domain.legs import Track
from tarry.domain.rejections import Rejection
from tarry.domain.samples import Ints, Merged, Row, Samples, begins, ends, merge
from tarry.domain.signals import Signal
from tarry.domain.sources import MAX_AHEAD, Source
from tarry.domain.times import FOREVER, SECOND, Micros
from tarry.projection import limits
from tarry.projection.memory import TrackMemory
from tarry.projection.placing import place
from tarry.projection.receipts import Delivery, Receipt, too_far_ahead
from tarry.projection.retention import unexpired
from tarry.projection.signals import take_signals
from tarry.projection.tracking import project
from tarry.projection.writer import Write
from tarry.store import jobs, positions, tracks
from tarry.store.positions import Around

_CONFLICT = "conflict: this track has another position at this time"
_ONE_QUESTION = 5 * SECOND
"""Late samples of a track that are this close have their surroundings fetched together."""


class _Taken(NamedTuple):
    source: Source
    rows: pl.DataFrame
    receipt: Receipt
    retold_until: Micros
    """Up to this time, a repeat may differ from the stored position and still be a duplicate."""


def take_positions(
    write: Write, deliveries: Sequence[Delivery], history: bool
) -> list[Receipt | Refusal]:
    """An answer for each delivery, as if they had come one after another."""
    answers: list[Receipt | Refusal] = []
    taken: list[_Taken] = []
    signals: list[tuple[Source, str, Signal]] = []
    for delivery in deliveries:
        receipt, camera = Receipt(), delivery.camera
        try:
            source, rows = _admit(write, delivery, receipt, history)
        except (Conflict, TooLarge) as refusal:
            answers.append(refusal)
            continue
        answers.append(receipt)
        rows = unexpired(write, source, rows, receipt)
        if (rows := _in_time(write, rows, receipt)).height:
            source.has_positions = True
            retold_until = FOREVER if camera and camera.retells else source.recalibrated
            taken.append(_Taken(source, rows, receipt, retold_until))
        for row, track, signal in camera.signals if camera else ():
            if signal.time > write.now + MAX_AHEAD:
                receipt.rejected.append(too_far_ahead(row, signal.time))
            else:
                signals.append((source, track, signal))
    if taken:
        _take(write, taken, history)
    if signals:
        sources, names, sent = zip(*signals, strict=True)
        known, index = _tracks(write, sources, np.arange(len(sent)), pl.Series(names))
        take_signals(write, zip((known[i].track.id for i in index), sent, strict=True), history)
    return answers


def _admit(
    write: Write, delivery: Delivery, receipt: Receipt, history: bool
) -> tuple[Source, pl.DataFrame]:
    """The source, and the rows in the site's units."""
    sources, camera = write.memory.sources, delivery.camera
    is_first = delivery.source not in sources or not sources[delivery.source].has_positions
    if is_first and delivery.rows.height:
        write.site.check_cameras([*write.cameras, delivery.source])
    # A source that is refused below is listed, ready to be set up, but does not count as heard.
    source = write.source(delivery.source, live=False)
    if camera:
        source.check_tracker(camera.tracker)
    if not history:
        limits.check_live_tracks(write.db, write.memory, source, delivery.rows)
    rows = place(write.site, source, delivery, receipt)
    if camera:
        before = source.timeouts_s
        source.adopt(camera.tracker)
        if source.has_positions and source.timeouts_s != before:
            jobs.request_rebuild(write.db, write.site.id)
    return write.source(delivery.source, live=not history), rows


def _in_time(write: Write, rows: pl.DataFrame, receipt: Receipt) -> pl.DataFrame:
    time = rows.get_column("time").to_numpy()
    ahead = time > write.now + MAX_AHEAD
    if ahead.any():
        numbers = rows.get_column("row").to_numpy()
        receipt.rejected += map(too_far_ahead, numbers[ahead].tolist(), time[ahead].tolist())
        rows = rows.filter(~ahead)
    return rows


def _take(write: Write, taken: Sequence[_Taken], history: bool) -> None:
    sources, frames = [each.source for each in taken], [each.rows for each in taken]
    rows = frames[0] if len(frames) == 1 else pl.concat(frames, rechunk=True)
    delivery = np.repeat(np.arange(len(frames)), [frame.height for frame in frames])
    known, track_of_row = _tracks(write, sources, delivery, rows.get_column("track"))
    grace = write.site.plan.longest_grace
    horizon = np.array([max(source.longest_pause, grace) for source in sources])[delivery]
    time, x, y, z = (rows.get_column(name).to_numpy() for name in ("time", "x", "y", "z"))
    track_id = np.array([each.track.id for each in known])[track_of_row]
    new = Samples(track_id, time, x, y, z, np.full(rows.height, history), rows.get_column("class"))
    movements = write.movements
    born = [each.track.id for each in known if each.newest < 0] if movements else []
    merged, late_until = _merge(write, known, track_of_row, new, horizon)
    _fill_in(taken, delivery, rows, merged)
    if not len(merged.accepted):
        return
    accepted = new.take(merged.accepted)
    arrival = movements.recall(accepted, merged.stretches, born) if movements else None
    write.ledger.append(accepted)
    if not late_until:  # Or `project` first has visits to fetch.
        write.ledger.send_log()

    stretches, by_id = merged.stretches, write.memory.tracks_by_id
    owners, late = [], []
    starts = stretches.samples.time[stretches.firsts].tolist()
    for start, last in zip(starts, stretches.samples.take(stretches.lasts).rows(), strict=True):
        owner = by_id[last[0]]
        last_late = late_until.get(owner.track.id, -1)
        _note_last(owner, last, followed_closely=last[1] != last_late)
        owners.append(owner.track)
        late.append(start <= last_late)

    # The accepted samples are in order of track, and so of source.
    scopes = tracks.scope_of(accepted.track_id)
    firsts = np.flatnonzero(begins(scopes)).tolist()
    for first, stop in pairwise([*firsts, accepted.size]):
        write.took(write.memory.sources_by_id[int(scopes[first])], accepted.time[first:stop])
    project(write, stretches, owners, late, live=not history)
    if movements and arrival:
        movements.observe(arrival, live=not history)


def _tracks(
    write: Write, sources: Sequence[Source], delivery: Ints, names: pl.Series
) -> tuple[list[TrackMemory], Ints]:
    """The distinct tracks, and each row's index among them."""
    encoded = names.to_arrow().dictionary_encode()
    distinct = encoded.dictionary.to_pylist()
    codes = encoded.indices.to_numpy().astype(np.int64)
    if all(source is sources[0] for source in sources):
        keys = [(sources[0].id, name) for name in distinct]
    else:
        source_ids = np.array([source.id for source in sources])[delivery]
        pairs, codes = np.unique(source_ids * len(distinct) + codes, return_inverse=True)
        keys = [(pair // len(distinct), distinct[pair % len(distinct)]) for pair in pairs.tolist()]

    memory = write.memory
    if unknown := [key for key in keys if key not in memory.tracks]:
        for name, track_id, is_new in tracks.number(write.db, unknown):
            track = Track(track_id, name, memory.sources_by_id[tracks.scope_of(track_id)])
            known = TrackMemory(track, newest=-1, since=-FOREVER) if is_new else TrackMemory(track)
            memory.tracks[track.source.id, name] = memory.tracks_by_id[track_id] = known
    return [memory.tracks[key] for key in keys], codes


def _merge(
    write: Write, known: Sequence[TrackMemory], track_of_row: Ints, new: Samples, horizon: Ints
) -> tuple[Merged, dict[int, int]]:
    """Merge new samples with their stored neighbours. Also say until when each track's are late.

    A sample later than its track's last needs only that one, which is in memory. The neighbours
    of any other are fetched from the log.
    """
    grace = write.site.plan.longest_grace
    is_late = new.time <= np.array([each.newest for each in known])[track_of_row]
    carried_on = [
        index
        for index in np.flatnonzero(np.bincount(track_of_row[~is_late])).tolist()
        if known[index].last
    ]
    lasts = zip(*[known[index].last for index in carried_on], strict=True)
    stored = Samples.from_lists(list(lasts) or [[]] * len(Samples._fields))
    stored_cover, cover = np.array(carried_on, np.int64), track_of_row
    questions: list[Around] = []
    if is_late.any():
        late = np.flatnonzero(is_late)
        late = late[np.lexsort((new.time[late], track_of_row[late]))]
        track, time = track_of_row[late], new.time[late]
        apart = begins(track) | (np.diff(time, prepend=0) > max(_ONE_QUESTION, grace))
        firsts = np.flatnonzero(apart)
        questions = [
            Around(*asked)
            for asked in zip(
                new.track_id[late[firsts]].tolist(),
                time[firsts].tolist(),
                time[ends(firsts, len(late))].tolist(),
                horizon[late[firsts]].tolist(),
                strict=True,
            )
        ]
        around, answers = positions.around(write.db, questions, grace)
        stored = Samples.concat([stored, around])
        stored_cover = np.concatenate([stored_cover, len(known) + answers])
        cover = cover.copy()
        cover[late] = len(known) + np.cumsum(apart) - 1
    merged = merge(stored, new, np.concatenate([stored_cover, cover]), horizon)
    return merged, {question.track_id: question.last for question in questions}


def _note_last(known: TrackMemory, sample: Row, followed_closely: bool) -> None:
    """Remember the end of a stretch if it is sure to be the end of its track."""
    time, source = sample[1], known.track.source
    known.used = max(source.newest or 0, time)
    # Unless it may be followed closely, the log has been searched for a timeout after it.
    clear_until = time if followed_closely else time + source.track_timeout
    if time > known.newest or (known.newest == FOREVER and clear_until >= (source.newest or 0)):
        known.newest, known.last = time, sample


def _fill_in(taken: Sequence[_Taken], delivery: Ints, rows: pl.DataFrame, merged: Merged) -> None:
    receipts = [each.receipt for each in taken]
    accepted = np.bincount(delivery[merged.accepted], minlength=len(receipts)).tolist()
    duplicates = np.bincount(delivery[merged.duplicates], minlength=len(receipts)).tolist()
    for receipt, *counts in zip(receipts, accepted, duplicates, strict=True):
        receipt.accepted, receipt.duplicates = counts
    if len(merged.conflicts):
        columns = (delivery, rows.get_column("row").to_numpy(), rows.get_column("time").to_numpy())
        for index, row, time in np.column_stack(columns)[merged.conflicts].tolist():
            if time <= taken[index].retold_until:
                receipts[index].duplicates += 1
            else:
                receipts[index].rejected.append(Rejection(row, _CONFLICT))
