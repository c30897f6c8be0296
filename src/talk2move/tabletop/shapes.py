"""The objects on the table, and the ways in which they can stand.

An object's own axes are x to its front, y to its left and z up; its length is about 1. Each kind keeps to one
family of hues, by which perception tells kinds apart. Its sides differ in shade, which shows its pose.
"""

from collections.abc import Collection
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Triple = tuple[float, float, float]


class Part(NamedTuple):
    """A box, or the ellipsoid inside it."""

    centre: Triple
    half: Triple
    colour: Triple
    round: bool = False


def _pair(part: Part) -> tuple[Part, Part]:
    x, y, z = part.centre
    return part, part._replace(centre=(x, -y, z))


RED, MAROON, PINK = (0.95, 0.10, 0.14), (0.42, 0.0, 0.06), (1.0, 0.62, 0.72)
YELLOW, ORANGE, OCHRE = (1.0, 0.92, 0.15), (1.0, 0.56, 0.0), (0.52, 0.40, 0.0)
GREEN, FOREST, MINT = (0.08, 0.74, 0.24), (0.0, 0.36, 0.12), (0.55, 1.0, 0.68)
BLUE, NAVY, SKY = (0.15, 0.32, 1.0), (0.04, 0.05, 0.48), (0.55, 0.72, 1.0)

SHAPES: dict[str, tuple[Part, ...]] = {
    "truck": (
        Part((-0.16, 0, 0.08), (0.32, 0.26, 0.25), RED),
        Part((0.33, 0, -0.02), (0.17, 0.24, 0.19), PINK),
        Part((0.41, 0, 0.06), (0.10, 0.19, 0.07), MAROON),
        Part((-0.47, 0, 0.06), (0.02, 0.17, 0.19), MAROON),
        Part((0, 0, -0.20), (0.46, 0.20, 0.04), MAROON),
        Part((0.20, 0, -0.24), (0.20, 0.11, 0.02), PINK),
        Part((-0.16, 0, 0.12), (0.20, 0.27, 0.08), PINK),
        *_pair(Part((0.28, 0.24, -0.23), (0.15, 0.08, 0.15), MAROON, round=True)),
        *_pair(Part((-0.27, 0.24, -0.23), (0.15, 0.08, 0.15), MAROON, round=True)),
    ),
    "duck": (
        Part((-0.06, 0, -0.16), (0.40, 0.30, 0.25), YELLOW, round=True),
        Part((0.17, 0, 0.22), (0.22, 0.21, 0.22), YELLOW, round=True),
        Part((0.42, 0, 0.17), (0.16, 0.15, 0.08), ORANGE, round=True),
        Part((-0.42, 0, 0.02), (0.13, 0.13, 0.17), OCHRE, round=True),
        Part((0.08, 0, -0.39), (0.18, 0.18, 0.03), ORANGE),
        *_pair(Part((-0.10, 0.25, -0.11), (0.24, 0.10, 0.14), OCHRE, round=True)),
        *_pair(Part((0.29, 0.13, 0.31), (0.05, 0.05, 0.05), OCHRE, round=True)),
    ),
    "plane": (
        Part((0, 0, -0.04), (0.52, 0.20, 0.20), GREEN, round=True),
        Part((0.37, 0, -0.02), (0.19, 0.17, 0.17), MINT, round=True),
        Part((0.04, 0, -0.04), (0.16, 0.50, 0.04), GREEN),
        Part((0.04, 0, -0.12), (0.16, 0.48, 0.04), FOREST),
        Part((-0.38, 0, 0.18), (0.11, 0.06, 0.22), FOREST),
        Part((-0.40, 0, 0.02), (0.08, 0.26, 0.04), FOREST),
        *_pair(Part((0.04, 0.43, 0.01), (0.16, 0.07, 0.03), MINT)),
    ),
    "chair": (
        Part((0.02, 0, -0.06), (0.28, 0.29, 0.07), SKY),
        Part((-0.22, 0, 0.20), (0.05, 0.29, 0.22), BLUE),
        Part((-0.29, 0, 0.14), (0.03, 0.29, 0.28), NAVY),
        Part((-0.32, 0, 0.24), (0.01, 0.18, 0.08), SKY),
        Part((0.02, 0, -0.16), (0.28, 0.29, 0.03), BLUE),
        *_pair(Part((0.22, 0.22, -0.30), (0.07, 0.07, 0.12), NAVY)),
        *_pair(Part((-0.24, 0.22, -0.28), (0.07, 0.07, 0.14), NAVY)),
    ),
}
KINDS = tuple(SHAPES)
HUES = {"truck": 352.0, "duck": 48.0, "plane": 138.0, "chair": 228.0}  # degrees round the colour wheel

EIGHTHS = 8
ELEVATION = np.radians(30)
# Rows: the camera's right, up and backward, in a world whose x is right, y away and z up.
CAMERA = np.array([[1, 0, 0], [0, np.sin(ELEVATION), np.cos(ELEVATION)], [0, -np.cos(ELEVATION), np.sin(ELEVATION)]])


def kind_named(phrase: str, kinds: Collection[str]) -> str | None:
    """Which of these kinds a phrase such as "yellow duck" names."""
    return next((word for word in reversed(phrase.lower().split()) if word in kinds), None)


def listed(kinds: Collection[str]) -> str:
    """As in "a truck, a duck and a chair"."""
    *first, last = [f"a {kind}" for kind in kinds] or ["no object"]
    return f"{', '.join(first)} and {last}" if first else last


class Pose(NamedTuple):
    """Eighths of a turn by the right-hand rule: about the vertical, then about the object's own y and x."""

    z: int
    y: int = 0
    x: int = 0

    def turned(self, axis: str, eighths: int) -> "Pose":
        """An upright object after a turn about one of its own axes."""
        return self._replace(**{axis: (getattr(self, axis) + eighths) % EIGHTHS})

    @property
    def matrix(self) -> NDArray[np.float64]:
        """From the object's axes to the world's."""
        return _about(2, self.z) @ _about(1, self.y) @ _about(0, self.x)


@cache
def _about(axis: int, eighths: int) -> NDArray[np.float64]:
    angle, first, second = 2 * np.pi * eighths / EIGHTHS, (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = np.cos(angle)
    matrix[second, first], matrix[first, second] = np.sin(angle), -np.sin(angle)
    return matrix


@cache
def all_poses() -> tuple[Pose, ...]:
    """Every distinct pose that one turn about x, y or z gives an upright object."""
    distinct: dict[tuple[int, ...], Pose] = {}
    for eighths in range(EIGHTHS):
        for axis in "yx":
            for heading in range(EIGHTHS):
                pose = Pose(heading).turned(axis, eighths)
                distinct.setdefault(tuple(np.rint(pose.matrix.ravel() * 100).astype(int)), pose)
    return tuple(distinct.values())
