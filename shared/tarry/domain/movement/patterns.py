"""The paper's pipeline as it is applied: descriptor, encoder, cluster, normal or abnormal."""

from dataclasses import dataclass
from typing import Literal

import msgspec
import numpy as np

from tarry.domain.movement.blur import Singles
from tarry.domain.movement.descriptors import Accumulator, describe
from tarry.domain.movement.settings import Descriptor
from tarry.domain.samples import Flags, Floats, Ints

Activity = Literal["transit", "light_movement", "stationary"]
Path = list[tuple[float, float]]


@dataclass(frozen=True)
class Encoder:
    """The hidden layer of a sparse autoencoder."""

    weights: Singles
    """By input and unit."""
    bias: Singles

    def encode(self, inputs: Singles) -> Singles:
        # The logistic function, in a form that cannot overflow.
        return np.asarray(0.5 + 0.5 * np.tanh((inputs @ self.weights + self.bias) / 2))


@dataclass(frozen=True)
class Inputs:
    descriptor: Descriptor
    kept: Flags
    """By kind, cell and bin: what is in a cell with enough visits and motion, and ever occurs."""
    scale: float

    def of(self, accumulators: Accumulator) -> Singles:
        seconds = describe(accumulators, self.descriptor)[:, self.kept]
        return np.asarray(np.log1p(seconds) * self.scale, np.float32)


@dataclass(frozen=True)
class Patterns:
    inputs: Inputs
    encoder: Encoder | None
    centres: Singles
    """The largest cluster first."""
    examples: Singles
    """Some codes of each cluster, from which a classifier is trained once clusters are named."""

    def codes(self, accumulators: Accumulator) -> Singles:
        inputs = self.inputs.of(accumulators)
        return self.encoder.encode(inputs) if self.encoder else inputs


class Classifier(msgspec.Struct, frozen=True):
    """A logistic regression on codes. It belongs to the model that it was trained from."""

    weights: list[float]
    bias: float

    def logits(self, codes: Singles) -> Floats:
        """Above 0 is abnormal."""
        return np.asarray(codes @ np.array(self.weights) + self.bias)


class Region(msgspec.Struct, frozen=True):
    """A cell of the semantic map."""

    low: tuple[float, float, float]
    high: tuple[float, float, float]
    activity: Activity
    speed: float
    """The mean, in the site's units a second."""
    share: float
    """Of all the time that tracks spent in the scene."""


class Cluster(msgspec.Struct, frozen=True):
    cluster: int
    share: float
    """Of the windows."""
    tracks: list[Path]
    """Typical ones."""


class Atlas(msgspec.Struct, frozen=True):
    """What an admin is shown of a learned scene."""

    regions: list[Region]
    clusters: list[Cluster]


def nearest(codes: Singles, centres: Singles) -> Ints:
    return np.asarray(np.argmin([((codes - each) ** 2).sum(axis=1) for each in centres], axis=0))
