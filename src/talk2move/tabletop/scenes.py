"""Scenes of a few objects on a floor. Places and lengths are in frames, from the top left."""

import zlib
from typing import Literal, NamedTuple

from talk2move.imaging.regions import Box
from talk2move.tabletop.floors import Floor
from talk2move.tabletop.shapes import Pose

Split = Literal["train", "test"]

LENGTH = 11 / 32  # of an object of size 1
RISE = 4 / 32  # from its footing up to its centre
MARGIN = 0.015  # kept from the edge by an object of size 1, since beaks and wings reach out of its room
SMALLEST, LARGEST = 0.5, 2.0  # sizes
CELLS = 8  # a side; scenes that differ only within cells count as one arrangement
TEST_ONE_IN = 8


class Thing(NamedTuple):
    kind: str
    pose: Pose
    x: float  # of its footing
    y: float
    size: float

    @property
    def centre(self) -> tuple[float, float]:
        return self.x, self.y - RISE * self.size

    @property
    def room(self) -> Box:
        """The square that it takes up."""
        (x, y), half = self.centre, LENGTH * self.size / 2
        return Box(x - half, y - half, x + half, y + half)

    @property
    def in_frame(self) -> bool:
        return min(room := self.room) >= MARGIN * self.size and max(room) <= 1 - MARGIN * self.size

    def apart(self, other: "Thing") -> bool:
        (x, y), (other_x, other_y) = self.centre, other.centre
        return max(abs(x - other_x), abs(y - other_y)) >= LENGTH * (self.size + other.size) / 2


class Scene(NamedTuple):
    floor: Floor
    things: tuple[Thing, ...]  # the last is the one that an example edits

    @property
    def arrangement(self) -> list[tuple[str, Pose, int, int]]:
        return sorted((thing.kind, thing.pose, int(thing.x * CELLS), int(thing.y * CELLS)) for thing in self.things)

    @property
    def split(self) -> Split:
        """Decided by the arrangement alone: no floor, nudge or sentence brings a test scene into training."""
        return "train" if zlib.crc32(repr(self.arrangement).encode()) % TEST_ONE_IN else "test"
