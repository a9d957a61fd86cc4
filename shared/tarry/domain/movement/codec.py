"""A model as JSON values and one safetensors blob, neither of which can carry code."""

from typing import Any

import msgspec
import numpy as np
import numpy.typing as npt
import safetensors.numpy

from tarry.domain.movement.model import MovementModel


def dump(model: MovementModel) -> tuple[dict[str, Any], bytes]:
    """In the values, each array is its name in the blob."""
    arrays: dict[str, npt.NDArray[Any]] = {}

    def set_aside(array: npt.NDArray[Any]) -> str:
        name = str(len(arrays))
        arrays[name] = np.ascontiguousarray(array)
        return name

    values = msgspec.to_builtins(model, enc_hook=set_aside)
    return values, safetensors.numpy.save(arrays)


def load(values: dict[str, Any], blob: bytes) -> MovementModel:
    arrays = safetensors.numpy.load(blob)
    return msgspec.convert(values, MovementModel, dec_hook=lambda _, name: arrays[name])
