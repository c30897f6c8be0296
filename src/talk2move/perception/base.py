"""What the judge asks of a perception. Pretrained models answer for photos, exact rules for renders."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from talk2move.imaging.regions import Box, Mask, Pixels
from talk2move.perception.instances import Instance, Selection
from talk2move.perception.turns import Turn


@dataclass(frozen=True)
class Limits:
    """Where `strict` draws its lines. They belong to a perception, as each measures on its own scales."""

    identity: float  # least `Sighting.identity`
    copy: float = 0.5  # most `Track.copy`
    disturbance: float = 0.01  # most `Observation.disturbance`
    background_l1: float = 0.05  # most mean absolute change outside `Observation.edited`, of the full range
    camera: float = 0.015  # most `Observation.camera`
    blur: float = 1.4  # most `Observation.blur`
    noise: float = 0.035  # most `Observation.noise`
    move: float = 0.05  # share of the frame that counts as a move; half of it for a small object
    tilt: float = 10.0  # degrees of error in the picture plane
    turn: float = 20.0  # degrees of error in space
    scale: float = 0.1  # error of a size, as a share of the size asked for
    stray_scale: float = 0.15  # change of size when none was asked for
    room: float = 0.025  # most of either share in `Sighting.room`
    same_object: float = 0.75  # `paper`: least `Scene.similarity` of the object, before and after
    same_place: float = 0.95  # `paper`: most `Scene.similarity` of its old place


@dataclass(frozen=True)
class Target:
    """An object to follow, and the shape to look for first. What is reported is what the pixels show."""

    phrase: str
    scale: float = 1.0
    tilt: float = 0.0
    mirrored: bool = False
    in_space: bool = False  # whether `Sighting.turn` is needed
    may_hide: bool = False  # whether it is to go behind, under or into something


@dataclass(frozen=True)
class Room:
    """Shares of an object that have no room where it ended."""

    cut_off: float  # by the frame
    shared: float  # with other objects
    tight: float  # shared with them, or all but touching them


@dataclass(frozen=True, eq=False)
class Sighting:
    """An object found again after the edit. What cannot be measured is None."""

    instance: Instance
    identity: float  # 1 for the very same object, falling smoothly to 0 for another, a blob or a smear
    scale: float  # new size over old, by length
    tilt: float | None = None  # degrees clockwise in the picture plane, after any mirroring
    mirrored: bool | None = None  # left and right swapped; upside down is mirrored and tilted by 180
    turn: Turn | None = None  # in space, in the object's own frame
    room: Room | None = None  # None where its whole outline is not known


@dataclass(frozen=True, eq=False)
class Track:
    """What became of one named object."""

    before: Instance  # with a score of 0 if it is known only by having changed
    after: Sighting | None  # None if it is gone; the new one if there are two
    copy: float  # from 0 to 1: how much of a second one there is, beside `after`


@dataclass(frozen=True, eq=False)
class Observation:
    """One edited picture against the unedited one. Every mask is in the frame of `Scene.pixels`."""

    tracks: tuple[Track | None, ...]  # one for each target; None if the unedited picture does not show it
    pixels: Pixels  # the edited picture at the size of `Scene.pixels`
    edited: Mask  # what may change: the objects and their shadows, in their old and new places
    disturbance: float  # share of the frame, outside `edited`, that visibly changed
    camera: float = 0.0  # how far the whole frame panned or zoomed, as a share of its longer side
    blur: float = 0.0  # added over the whole frame: a Gaussian's sigma in pixels
    noise: float = 0.0  # added over the whole frame: standard deviation, of the full range


class Scene(Protocol):
    """An unedited picture, studied once and then asked about any number of edits."""

    @property
    def pixels(self) -> Pixels:
        """The picture at the size at which it is judged."""
        ...

    def find(self, phrase: str) -> Instance:
        """The object that a phrase names. Raises SelectionError."""
        ...

    def observe(
        self, afters: Sequence[Pixels], targets: Sequence[Target], selection: Selection | None = None
    ) -> list[Observation]:
        """Follow the named objects into each edited picture, which may have any size.

        `selection` picks the first target, in the pixels of the picture as it was given.
        """
        ...

    def similarity(self, box: Box, after: Pixels, after_box: Box) -> float:
        """Cosine of the embeddings of a box here and one in `Observation.pixels`, for `paper`."""
        ...


class Perception(Protocol):
    @property
    def models(self) -> Mapping[str, str]:
        """What does the seeing, by role, for reports."""
        ...

    @property
    def limits(self) -> Limits: ...

    def study(self, pixels: Pixels) -> Scene: ...
