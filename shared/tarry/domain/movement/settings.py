"""What an admin may set on a movement rule. None of it is required."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from tarry.domain.settings import Settings

Descriptor = Literal["oh", "ahot", "speed", "cahot"]
Shape = tuple[int, int, int]
"""Cells along x, y and z."""

_Side = Annotated[int, Field(ge=1, le=32)]
_PRESETS: dict[str, tuple[Shape, int]] = {"indoor": ((8, 6, 2), 600), "outdoor": ((8, 6, 1), 120)}
_MOST_CELLS = 512


class MovementSettings(Settings):
    preset: Literal["indoor", "outdoor"] = Field(
        default="outdoor", description="Indoor is 8×6×2 cells and 600 s; outdoor is 8×6 and 120 s."
    )
    grid: tuple[_Side, _Side] | tuple[_Side, _Side, _Side] | None = Field(
        default=None, description="Cells along x, y and optionally z, instead of the preset's."
    )
    tau: int | None = Field(
        default=None, ge=60, le=3600, description="A window's seconds, instead of the preset's."
    )
    descriptor: Descriptor = Field(default="ahot", description="What windows are clustered by.")
    autoencoder: bool = Field(default=True, description="Compress descriptors before clustering.")
    clustering: Literal["kmeans", "mean_shift"] = "kmeans"
    clusters: int = Field(default=6, ge=2, le=32, description="The k of k-means.")
    budget: float = Field(
        default=1, gt=0, le=1000, description="False alerts a week, tracks and windows together."
    )

    @property
    def shape(self) -> Shape:
        columns, rows, *layers = self.grid or _PRESETS[self.preset][0]
        return columns, rows, layers[0] if layers else 1

    @property
    def tau_s(self) -> int:
        return self.tau or _PRESETS[self.preset][1]

    @model_validator(mode="after")
    def _is_usable(self) -> Self:
        if self.tau_s % 60 or 86_400 % self.tau_s:
            raise ValueError("tau must be whole minutes, in seconds, and divide a day")
        columns, rows, layers = self.shape
        if columns * rows * layers > _MOST_CELLS:
            raise ValueError(f"a grid may have at most {_MOST_CELLS} cells")
        return self
