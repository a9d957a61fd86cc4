"""Takes trackers' signals into the log, and projects the samples around them afresh."""

from collections.abc import Iterable

import numpy as np

from tarry.domain.samples import Stretches
from tarry.domain.signals import Signal
from tarry.projection.tracking import project
from tarry.projection.writer import Write
from tarry.store import positions, signals
from tarry.store.positions import Around


def take_signals(write: Write, sent: Iterable[tuple[int, Signal]], history: bool) -> None:
    """Each comes with the id of its track, which is in memory."""
    write.ledger.await_log()
    remembered, questions = write.memory.tracks_by_id, []
    for track_id, added in signals.append(write.db, sent).items():
        source, times = remembered[track_id].track.source, [signal.time for signal in added]
        source.signals = sorted({*source.signals, *(signal.kind for signal in added)})
        write.took(source, np.array(times))
        questions.append(Around(track_id, min(times), max(times), source.longest_pause))
    if not questions:
        return
    samples, _ = positions.around(write.db, questions, write.site.plan.longest_grace)
    if samples.size:
        stretches = Stretches.of_whole_tracks(
            samples.take(np.lexsort((samples.time, samples.track_id)))
        )
        ids = stretches.samples.track_id[stretches.firsts].tolist()
        owners = [remembered[id_].track for id_ in ids]
        project(write, stretches, owners, late=[True] * len(ids), live=not history)
