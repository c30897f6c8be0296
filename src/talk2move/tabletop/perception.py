"""The perception for rendered scenes. It sees only pixels, and knows the renderer's shapes and floors."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from talk2move.errors import SelectionError
from talk2move.imaging.regions import Box, Mask, Pixels
from talk2move.perception.base import Limits, Observation, Room, Sighting, Target, Track
from talk2move.perception.instances import Instance, Selection
from talk2move.tabletop.colours import (
    COLOURED,
    LEAST_PIXELS,
    SMALL,
    Picture,
    fit_floor,
    grown,
    judged_size,
    ownership,
    shrunk,
    strongest,
    to_picture,
)
from talk2move.tabletop.fitting import Fit, fit
from talk2move.tabletop.shapes import KINDS, kind_named, listed

HALF_IDENTITY = 0.2  # the misfit at which identity is one half
ABSENT = 0.66  # the misfit past which a patch of colour in a source is not an object
VISIBLE = 0.08  # a change of colour below this is not seen


class TabletopPerception:
    models = {"perception": "tabletop shape fitting", "embedder": "colour histograms"}  # noqa: RUF012
    limits = Limits(identity=0.5, copy=0.2, background_l1=0.02, move=0.1, scale=0.05)

    def study(self, pixels: Pixels) -> "TabletopScene":
        return TabletopScene(pixels)


class _Seen(NamedTuple):
    fit: Fit
    instance: Instance
    surround: Mask  # the object, its shadow and a pixel round them
    mass: float  # its chroma, summed


class _View(NamedTuple):
    """What each look for an object needs of a picture."""

    lifted: Picture  # less the empty floor
    owned: Picture
    chroma: Picture  # of the kind that owns each pixel


class TabletopScene:
    def __init__(self, pixels: Pixels) -> None:
        self.pixels = shrunk(pixels, judged_size(pixels))
        self._picture = to_picture(self.pixels)
        self._floor = fit_floor(self.pixels).picture

    @cached_property
    def _source(self) -> _View:
        return self._view(self._picture)

    @cached_property
    def _contrast(self) -> Picture:
        return strongest(abs(self._source.lifted))

    @cached_property
    def _margins(self) -> dict[str, Mask]:
        return {kind: grown(seen.instance.mask) for kind, seen in self._objects.items()}

    @cached_property
    def _others_stood(self) -> dict[str, Mask]:
        surrounds = {kind: seen.surround for kind, seen in self._objects.items()}
        return {kind: np.any([mask for name, mask in surrounds.items() if name != kind], axis=0) for kind in surrounds}

    @cached_property
    def _objects(self) -> dict[str, _Seen]:
        found = {kind: self._see(kind, self._source) for kind in KINDS}
        return {kind: seen for kind, seen in found.items() if seen and seen.fit.misfit < ABSENT}

    def find(self, phrase: str) -> Instance:
        kind = kind_named(phrase, self._objects)
        if kind is None:
            shown = listed(self._objects)
            raise SelectionError(f"There is no '{phrase}' in this scene. It shows {shown}.")
        return self._objects[kind].instance

    def observe(
        self, afters: Sequence[Pixels], targets: Sequence[Target], selection: Selection | None = None
    ) -> list[Observation]:
        """A scene has at most one object of a kind, so the words choose it and `selection` is not needed."""
        kinds = [kind_named(target.phrase, self._objects) for target in targets]
        return [self._observe(shrunk(after, len(self.pixels)), kinds) for after in afters]

    def similarity(self, box: Box, after: Pixels, after_box: Box) -> float:
        return float(_embed(self.pixels, box) @ _embed(after, after_box))

    def _view(self, picture: Picture) -> _View:
        lifted = picture - self._floor
        owned = ownership(lifted)
        return _View(lifted, owned, strongest(owned))

    def _observe(self, pixels: Pixels, kinds: Sequence[str | None]) -> Observation:
        picture = to_picture(pixels)
        view = self._view(picture)
        edited = np.zeros(picture.shape[:2], bool)
        tracks: list[Track | None] = []
        for kind in kinds:
            if kind is None:
                tracks.append(None)
                continue
            before = self._objects[kind]
            after = self._see(kind, view, before)
            edited |= before.surround | (after.surround if after else False)
            sighting = self._sighting(kind, after, kinds) if after else None
            tracks.append(Track(before.instance, sighting, self._leftover(kind, view, after)))
        changed = strongest(abs(picture - self._picture)) > VISIBLE
        return Observation(tuple(tracks), pixels, edited, np.count_nonzero(changed & ~edited) / edited.size)

    def _see(self, kind: str, view: _View, before: _Seen | None = None) -> _Seen | None:
        """The largest patch of the kind's colour; of two large ones, that which is somewhere new."""
        weights = own = view.owned[..., KINDS.index(kind)].copy()
        solid = weights > COLOURED
        if np.count_nonzero(solid) < LEAST_PIXELS * (len(solid) / SMALL) ** 2:
            return None
        _, labels = cv2.connectedComponents(grown(solid).view(np.uint8), connectivity=4)
        masses = np.bincount(labels.ravel(), weights.ravel())
        masses[0] = 0
        if before:
            masses = masses - 0.7 * np.bincount(labels.ravel(), (weights * before.instance.mask).ravel())
        weights = weights * (labels == 1 + masses[1:].argmax())
        others = view.chroma > np.maximum(own, COLOURED)
        # Another hue hides only where that object really stood, so painting over a flaw does not excuse it.
        if before:
            others &= self._others_stood[kind]
        found = fit(kind, view.lifted, self._floor, weights, ~others)
        mask = found.sprite[..., 3] > 0.55
        instance = Instance(mask if mask.any() else weights > COLOURED, kind)
        return _Seen(found, instance, grown(found.sprite[..., 3] > 0.05), float(weights.sum()))

    def _leftover(self, kind: str, view: _View, after: _Seen | None) -> float:
        """How much of the object is elsewhere: its colour anywhere, or any mark at its old place."""
        before = self._objects[kind]
        elsewhere = ~after.surround if after else np.ones_like(before.surround)
        colour = view.owned[..., KINDS.index(kind)][elsewhere].sum() / min(before.mass, (after or before).mass)
        old_place = before.instance.mask
        marks = np.maximum(strongest(abs(view.lifted))[old_place & elsewhere] - VISIBLE, 0).sum()
        whole = self._contrast[old_place].sum()
        return min(float(max(colour, marks / whole)), 1.0)

    def _sighting(self, kind: str, after: _Seen, edited: Sequence[str | None]) -> Sighting:
        before, mask = self._objects[kind].fit, after.instance.mask
        others = [name for name in self._objects if name not in edited]
        shared = sum(_share(mask, self._objects[name].instance.mask) for name in others)
        tight = sum(_share(mask, self._margins[name]) for name in others)
        room = Room(after.fit.cut_off, shared, min(tight, 1))
        scale, turn = after.fit.length / before.length, before.pose.matrix.T @ after.fit.pose.matrix
        return Sighting(after.instance, _identity(after.fit), scale, turn=turn, room=room)


def _identity(found: Fit) -> float:
    return 0.5 ** (found.misfit / HALF_IDENTITY) * min(max(found.detail, 0), 1) ** 2


def _share(mask: Mask, other: Mask) -> float:
    return np.count_nonzero(mask & other) / np.count_nonzero(mask)


def _embed(pixels: Pixels, box: Box) -> Picture:
    """A unit vector: the root of the box's colour histogram, with all greys in one bin."""
    colours = pixels[box.within(pixels.shape).slices].reshape(-1, 3)
    bins = np.where(np.ptp(colours, axis=1) < 255 * COLOURED, 0, (colours // 86) @ np.array([9, 3, 1]) + 1)
    return np.sqrt(np.bincount(bins, minlength=28) / max(len(bins), 1)).astype(np.float32)
