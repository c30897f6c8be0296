"""Pixel arrays, masks and boxes."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8]  # (height, width, 3) RGB; editors also take (height, width, 4) RGBA
Mask = NDArray[np.bool_]  # (height, width)


class Box(NamedTuple):
    """In pixels from the top left; `x1` and `y1` lie just outside."""

    x0: float
    y0: float
    x1: float
    y1: float

    @classmethod
    def around(cls, mask: Mask) -> Self:
        """The tight box of a mask that is not empty."""
        columns, rows = np.flatnonzero(mask.any(axis=0)), np.flatnonzero(mask.any(axis=1))
        return cls(int(columns[0]), int(rows[0]), int(columns[-1]) + 1, int(rows[-1]) + 1)

    @property
    def width(self) -> float:
        return self.x1 - self.x0

    @property
    def height(self) -> float:
        return self.y1 - self.y0

    @property
    def area(self) -> float:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def centre(self) -> tuple[float, float]:
        return (self.x0 + self.x1) / 2, (self.y0 + self.y1) / 2

    @property
    def slices(self) -> tuple[slice, slice]:
        """Rows and columns, for indexing an array. The box must lie inside it: see `within`."""
        return slice(round(self.y0), round(self.y1)), slice(round(self.x0), round(self.x1))

    def extent(self, heading: NDArray[np.floating]) -> float:
        """How long it is along a unit vector (x, y)."""
        return float(np.hypot(self.width * heading[0], self.height * heading[1]))

    def grown(self, margin: float) -> "Box":
        return Box(self.x0 - margin, self.y0 - margin, self.x1 + margin, self.y1 + margin)

    def shifted(self, dx: float, dy: float) -> "Box":
        return Box(self.x0 + dx, self.y0 + dy, self.x1 + dx, self.y1 + dy)

    def scaled(self, factor: float) -> "Box":
        """The same box in a picture `factor` times as large."""
        return Box(*(edge * factor for edge in self))

    def within(self, shape: tuple[int, ...]) -> "Box":
        """Grown to whole pixels and cut to an array of this shape."""
        x0, y0, x1, y1 = (min(max(edge, 0), size) for edge, size in zip(self, shape[1::-1] * 2, strict=True))
        return Box(math.floor(x0), math.floor(y0), math.ceil(x1), math.ceil(y1))

    def overlap(self, other: "Box") -> float:
        """The area that both cover."""
        return Box(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:])).area

    def iou(self, other: "Box") -> float:
        shared = self.overlap(other)
        return shared / max(self.area + other.area - shared, 1e-9)
