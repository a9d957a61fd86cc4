"""The public data sets of tracks, and how each is split into training and test."""

import gzip
import re
from datetime import date
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from tarry.domain.movement.model import Units
from tarry.domain.samples import Flags, Ints, Samples, Stretches
from tarry.domain.times import DAY, HOUR, SECOND
from tarry.simulator import simulate
from tarry_training.movement.survey import select

CREDITS = {
    "lost": "tracks by Abrams et al., WACV 2012; day labels by the annotators of "
    "IcedDoggie/Pattern-Mining-from-Long-Term-Video-Surveillance",
    "edinburgh": "Majecka, Edinburgh Informatics Forum, 2009",
    "eth": "Pellegrini et al., ICCV 2009",
    "dut": "Yang et al., IEEE IV 2019",
}
LAST_TRAINING_DAY = (date(2012, 5, 13) - date(1970, 1, 1)).days


class Scene(NamedTuple):
    training: Stretches
    test: Stretches
    units: Units
    timezone: str = "UTC"


class Square(NamedTuple):
    """lost. Days are counted from 1970."""

    tracks: Stretches
    abnormal_days: Ints

    @property
    def days(self) -> Ints:
        """Each track's."""
        return self.tracks.samples.time[self.tracks.firsts] // DAY

    @property
    def normal(self) -> Flags:
        return ~np.isin(self.days, self.abnormal_days)

    @property
    def later(self) -> Flags:
        return self.days > LAST_TRAINING_DAY

    def scene(self, test: Flags) -> Scene:
        training = where(self.tracks, self.normal & ~self.later)
        return Scene(training, where(self.tracks, test), "px", "Europe/Prague")


def where(tracks: Stretches, wanted: Flags) -> Stretches:
    return select(tracks, np.flatnonzero(wanted))


def tracks_of(rows: pl.DataFrame) -> Stretches:
    """From the columns track, time (in microseconds), x and y."""
    rows = rows.unique(["track", "time"], keep="first", maintain_order=True).sort("track", "time")
    count = rows.height
    samples = Samples(
        rows["track"].rle_id().cast(pl.Int64).to_numpy(),
        rows["time"].cast(pl.Int64).to_numpy(),
        rows["x"].cast(pl.Float64).to_numpy(),
        rows["y"].cast(pl.Float64).to_numpy(),
        np.full(count, np.nan),
        np.zeros(count, np.bool_),
        pl.repeat(None, count, dtype=pl.String, eager=True),
    )
    return Stretches.of_whole_tracks(samples)


def office(seed: int, training_days: int, test_days: int) -> Scene:
    """The simulator's normal days."""
    simulated = simulate(seed, normal_days=training_days + test_days)
    days = [day.positions.with_columns(pl.col("time").dt.epoch("us")) for day in simulated.days]
    training, test = days[:training_days], days[training_days:][:test_days]
    return Scene(
        tracks_of(pl.concat(training)), tracks_of(pl.concat(test)), "m", simulated.timezone
    )


def lost(folder: Path) -> Square:
    time = pl.col("time").str.to_datetime(time_zone="UTC").dt.epoch("us")
    rows = pl.read_csv(folder / "tracks.csv.gz").with_columns(time)
    days = pl.read_csv(folder / "days.csv", try_parse_dates=True).filter(abnormal=1)
    return Square(tracks_of(rows), days["date"].cast(pl.Int64).to_numpy())


def edinburgh(folder: Path) -> Scene:
    """Trained on the fuller day. Neither has a start time, so each hour becomes a week's first."""

    def day(name: str) -> Stretches:
        text = gzip.decompress((folder / f"tracks.{name}.txt.gz").read_bytes()).decode()
        rows = [
            (track, float(frame) * SECOND / 9, float(x), float(y))
            for track, line in enumerate(re.findall(r"TRACK\.R\d+=(.*)", text))
            for x, y, frame in re.findall(r"\[([\d.]+) ([\d.]+) ([\d.]+)\]", line)
        ]
        frame = pl.DataFrame(rows, schema=["track", "time", "x", "y"], orient="row")
        hour = pl.col("time").min().over("track") // HOUR
        return tracks_of(frame.with_columns(pl.col("time") + hour * (7 * DAY - HOUR)))

    return Scene(day("24Aug"), day("01Aug"), "px")


def eth(folder: Path) -> Scene:
    """Trained on the first two thirds of the tracks."""
    frame, track, x, y = np.loadtxt(folder / "biwi_eth_10fps.txt").T
    tracks = tracks_of(pl.DataFrame({"track": track, "time": frame * 40_000, "x": x, "y": y}))
    starts = tracks.samples.time[tracks.firsts]
    early = starts <= np.quantile(starts, 2 / 3)
    return Scene(where(tracks, early), where(tracks, ~early), "m")


def dut(folder: Path) -> tuple[Stretches, Flags, Ints]:
    """The tracks, whether each is a car, and each one's clip."""
    rows = pl.concat(
        pl.read_csv(path).select(
            track=pl.format("{}/{}", pl.lit(path.name), "id"),
            time=(pl.col("frame") * SECOND / 23.98).cast(pl.Int64),
            x="x_est",
            y="y_est",
        )
        for path in sorted(folder.glob("*_filtered.csv.gz"))
    )
    names = rows["track"].unique().sort()
    clips = names.str.extract(r"^(.*)_traj").rle_id().cast(pl.Int64)
    return tracks_of(rows), names.str.contains("_veh_").to_numpy(), clips.to_numpy()
