"""Perception for photos: an object is followed by its own pixels, and by pretrained models where it was redrawn."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, lru_cache, partial

import cv2
import numpy as np
import torch

from talk2move.devices import pick_device
from talk2move.errors import ModelError, SelectionError
from talk2move.imaging.alignment import to_shape, working_shape
from talk2move.imaging.regions import Box, Mask, Pixels
from talk2move.perception.base import Limits, Observation, Sighting, Target, Track
from talk2move.perception.embedder import DINOV2, Embedder
from talk2move.perception.finder import Finder, shared_finder
from talk2move.perception.following import Match, copy_left, follow_outline, went_along
from talk2move.perception.habits import carried
from talk2move.perception.instances import Instance, Selection
from talk2move.perception.orientation import ORIENT_ANYTHING, Orienter, cut_out
from talk2move.perception.pair import Pair, share, widened, without_specks
from talk2move.perception.redrawn import Recogniser, pixel_sighting
from talk2move.perception.registration import moved
from talk2move.perception.subjects import Subject
from talk2move.perception.turns import Turn
from talk2move.progress import say

LIMITS = Limits(identity=0.65, copy=0.5, disturbance=0.004, background_l1=0.08)


class PhotoPerception:
    """Each model loads when it is first needed."""

    def __init__(
        self,
        device: str | torch.device | None = None,
        embedder: str = DINOV2,
        orienter: str = ORIENT_ANYTHING,
    ) -> None:
        self.finder = shared_finder(device)
        self.embedder = Embedder(self.finder.device, embedder)
        self.orienter: Orienter | None = Orienter(self.finder.device, orienter)
        self._oriented = False
        thresholds = self.embedder.thresholds
        self.limits = replace(LIMITS, same_object=thresholds.same_object, same_place=thresholds.same_place)

    @property
    def models(self) -> Mapping[str, str]:
        """The orientation model is named once it has given a pose."""
        oriented = {"orientation": self.orienter.model_id} if self.orienter and self._oriented else {}
        return self.finder.models | {"embedder": self.embedder.model_id} | oriented

    def study(self, pixels: Pixels) -> "PhotoScene":
        return PhotoScene(self, pixels)

    def poses(self, cut_outs: Sequence[Pixels]) -> list[Turn | None]:
        """Without the orientation model no pose is measurable. That is said once, and the rest is still judged."""
        if self.orienter:
            try:
                poses, self._oriented = self.orienter.poses(cut_outs), True
                return poses
            except ModelError as error:
                say(f"{error} Turns about x, y and z will count as not measurable.")
                self.orienter = None
        return [None] * len(cut_outs)


class PhotoScene:
    def __init__(self, perception: PhotoPerception, pixels: Pixels) -> None:
        finder, working = perception.finder, to_shape(pixels, working_shape(pixels.shape))
        self.perception, self.pixels = perception, working
        self._recogniser = Recogniser(finder, perception.embedder, working, LIMITS.identity)
        # None of these refers to the scene: in a cycle, its photo would stay in memory until a rare full collection.
        self._subject = cache(partial(Subject, finder, working))
        self._found = cache(partial(finder.find, working))
        self._select = select = partial(_select, finder, pixels, working.shape)
        self._pointed = cache(lambda phrase, box, point: select(phrase, Selection(box, point)))
        self._loads = lru_cache(4)(lambda one: carried(one, finder.neighbours(working, one)))
        self._pose = lru_cache(4)(lambda instance: perception.poses([cut_out(working, instance.mask)])[0])

    def find(self, phrase: str) -> Instance:
        return self._found(phrase)

    def similarity(self, box: Box, after: Pixels, after_box: Box) -> float:
        return float(self._recogniser.similarities(box, [after[after_box.within(after.shape).slices]])[0])

    def observe(
        self, afters: Sequence[Pixels], targets: Sequence[Target], selection: Selection | None = None
    ) -> list[Observation]:
        selected = None
        if selection and selection.mask is None:
            selected = self._pointed(targets[0].phrase, selection.box, selection.point)
        elif selection:
            selected = self._select(targets[0].phrase, selection)
        # Aligning needs no model and releases the interpreter, so it runs while the models study the photo.
        with ThreadPoolExecutor(max(cv2.getNumThreads(), 1)) as pool:
            return [self._observe(pair, targets, selected) for pair in pool.map(partial(Pair, self.pixels), afters)]

    def _observe(self, pair: Pair, targets: Sequence[Target], selected: Instance | None) -> Observation:
        tracks: list[Track | None] = []
        matches: list[tuple[Instance, Match]] = []
        claimed, edited = np.zeros((2, *pair.changed.shape), bool)
        for index, target in enumerate(targets):
            followed: tuple[Instance, Match] | None
            if selected and index == 0:
                followed = selected, follow_outline(pair, selected.mask, target)
            else:
                followed = self._subject(target.phrase).follow(pair, target, claimed)
            if followed is None:
                tracks.append(None)
                continue
            track, old, new = self._track(pair, target, *followed)
            tracks.append(track)
            matches.append(followed)
            claimed |= old | new
            edited |= _surroundings(old) | _surroundings(new)
        changed = pair.plainly_changed()
        if np.mean(changed & ~edited) > LIMITS.disturbance:  # Only then is it worth asking the models.
            for instance, match in matches:
                edited |= self._carried(pair, instance, match)
        disturbance = float(without_specks(changed & ~edited).mean())
        return Observation(tuple(tracks), pair.raw, edited, disturbance, pair.camera, pair.blur, pair.noise / 255)

    def _carried(self, pair: Pair, instance: Instance, match: Match) -> Mask:
        """Round what an object carries and took along, such as its rider, before and after."""
        region = np.zeros_like(instance.mask)
        for load in self._loads(instance) if match.identity >= LIMITS.identity else ():
            if went_along(pair, load.mask, match.pose):
                region |= _surroundings(load.mask) | _surroundings(moved(load.mask, match.pose, region.shape))
        return region

    def _track(self, pair: Pair, target: Target, instance: Instance, match: Match) -> tuple[Track, Mask, Mask]:
        """The track, and all that belongs to the object before and after."""
        seen, old = pixel_sighting(match, instance), instance.mask | match.attached
        new, source = moved(old, match.pose, old.shape), match.carried
        if match.identity < LIMITS.identity:
            seen = self._recogniser.recognise(pair, instance, match, target.in_space)
            old = source = instance.mask
            new = seen.instance.mask if seen else np.zeros_like(old)
        if seen is None:
            return Track(instance, None, 0.0), old, new
        if target.in_space:
            seen = replace(seen, turn=self._turn(pair, instance, seen))
        return Track(instance, seen, copy_left(pair, source, new)), old, new

    def _turn(self, pair: Pair, instance: Instance, seen: Sighting) -> Turn | None:
        if (before := self._pose(instance)) is None:
            return None
        if share(pair.changed, instance.mask | seen.instance.mask) < 0.02:
            return np.eye(3)
        (after,) = self.perception.poses([cut_out(pair.after.pixels, seen.instance.mask)])
        return None if after is None else before.T @ after


def shared_perception(device: str | torch.device | None = None) -> PhotoPerception:
    """One for each device, so that its models stay loaded."""
    return _perception_on(pick_device(device))


_perception_on = cache(PhotoPerception)


def _select(finder: Finder, pixels: Pixels, shape: tuple[int, ...], phrase: str, selection: Selection) -> Instance:
    """What a selection picks in the photo as it was given, with its mask brought to `shape`."""
    chosen = finder.find(pixels, phrase, selection)
    mask = to_shape(chosen.mask, shape)
    if not mask.any():
        raise SelectionError(f"The {phrase} is too small in this photo to be judged. Crop the photo round it.")
    return Instance(mask, chosen.label, chosen.score)


def _surroundings(mask: Mask) -> Mask:
    """What an edit may touch round an object: its box, a margin for the fill, and the ground for its shadow."""
    region = np.zeros_like(mask)
    if mask.any():
        box, size = Box.around(mask), np.sqrt(mask.sum())
        ground = Box(box.x0, box.y1 - 0.2 * box.height, box.x1, box.y1).grown(0.35 * size)
        region[box.within(mask.shape).slices] = region[ground.within(mask.shape).slices] = True
        region |= widened(mask, max(0.025 * max(mask.shape), 0.12 * size))
    return region
