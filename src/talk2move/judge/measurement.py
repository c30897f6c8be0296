"""The one measurement: what happened between two pictures. Verdicts and rewards are functions of it."""

from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha1

import cv2
import numpy as np

from talk2move.errors import InstructionError, SelectionError
from talk2move.imaging.masks import reduced_size, resized
from talk2move.imaging.regions import Box, Mask, Pixels
from talk2move.instruction.steps import Step, with_axis
from talk2move.judge.goals import Goal, goals_of
from talk2move.perception.base import Limits, Observation, Perception, Scene, Track
from talk2move.perception.instances import Instance, Selection

SCENES_KEPT = 2
COARSE_SIDE = 128


@dataclass(frozen=True, eq=False)
class ObjectChange:
    goal: Goal
    track: Track | None  # None if the unedited picture does not show the object
    anchor: Instance | None  # the object that the goal refers to, where it stands after the edit


@dataclass(frozen=True, eq=False)
class Measurement:
    """Masks, boxes and pixels are at the size that the perception judges at."""

    steps: tuple[Step, ...]  # as judged: a rotation has its axis
    objects: tuple[ObjectChange, ...]
    scene: Scene
    observation: Observation
    zoom: float  # judged pixels for each pixel of the unedited picture as given
    limits: Limits
    models: Mapping[str, str]

    @property
    def frame(self) -> Box:
        height, width = self.scene.pixels.shape[:2]
        return Box(0, 0, width, height)

    @cached_property
    def difference(self) -> np.ndarray:
        """Each pixel's mean absolute change, as a share of the full range."""
        change = cv2.absdiff(self.scene.pixels, self.observation.pixels).astype(np.float32)
        return change @ np.full(3, 1 / (3 * 255), np.float32)

    @cached_property
    def background_l1(self) -> float:
        outside = self.difference[~self.observation.edited]
        return float(outside.mean()) if outside.size else 0.0

    @cached_property
    def coarse_l1(self) -> float:
        """The background's L1 on reduced pictures, where resampling a fine texture does not count."""
        size = reduced_size(self.scene.pixels.shape, COARSE_SIDE)
        change = cv2.absdiff(resized(self.scene.pixels, size), resized(self.observation.pixels, size))
        outside = ~resized(self.observation.edited, size)
        return sum(cv2.mean(change, outside.view(np.uint8))) / (3 * 255)

    @cached_property
    def image_similarity(self) -> float:
        return self.scene.similarity(self.frame, self.observation.pixels, self.frame)


class Judge:
    """Measures edits through a perception. The latest unedited pictures stay studied."""

    def __init__(self, perception: Perception) -> None:
        self.perception = perception
        self._scenes: OrderedDict[tuple[bytes, tuple[int, ...]], Scene] = OrderedDict()

    @property
    def models(self) -> Mapping[str, str]:
        return self.perception.models

    def measure(
        self,
        before: Pixels,
        afters: Sequence[Pixels],
        steps: Sequence[Step],
        selection: Selection | None = None,
        subject: Mask | None = None,
    ) -> list[Measurement]:
        """One measurement for each edit of `before`.

        `selection` picks the first step's object. `subject` is the edited object's mask in `before`, if it
        is already known, which saves finding it; it is used when the steps name one object.
        """
        if not steps:
            raise InstructionError("There is no step to judge. Say what was to be moved, rotated or resized.")
        if subject is not None and subject.any() and len(goals_of(steps)) == 1:
            selection = Selection(mask=subject)
        scene = self._study(before[..., :3])
        zoom = scene.pixels.shape[1] / before.shape[1]

        def read(pictures: Sequence[Pixels], reading: tuple[Step, ...]) -> list[Measurement]:
            goals = goals_of(reading)
            rgb = [picture[..., :3] for picture in pictures]
            seen = scene.observe(rgb, [goal.target for goal in goals], selection)
            limits = self.perception.limits
            return [
                Measurement(reading, _objects(scene, goals, one), scene, one, zoom, limits, self.models) for one in seen
            ]

        in_plane, in_space = with_axis(steps, "view"), with_axis(steps, "z")
        measured = read(afters, in_plane)
        if in_plane != in_space:
            for index, measurement in enumerate(measured):
                if _needs_space(measurement):
                    measured[index] = read([afters[index]], in_space)[0]
        return measured

    def _study(self, pixels: Pixels) -> Scene:
        pixels = np.ascontiguousarray(pixels)
        key = (sha1(pixels.data, usedforsecurity=False).digest(), pixels.shape)
        if key not in self._scenes:
            self._scenes[key] = self.perception.study(pixels.copy())
            if len(self._scenes) > SCENES_KEPT:
                self._scenes.popitem(last=False)
        self._scenes.move_to_end(key)
        return self._scenes[key]


def _objects(scene: Scene, goals: Sequence[Goal], observation: Observation) -> tuple[ObjectChange, ...]:
    pairs = list(zip(goals, observation.tracks, strict=True))
    edited = {goal.phrase: track.after.instance for goal, track in pairs if track and track.after}

    def anchor(goal: Goal) -> Instance | None:
        if goal.destination is None or goal.destination.anchor is None:
            return None
        try:
            return edited.get(goal.destination.anchor) or scene.find(goal.destination.anchor)
        except SelectionError:
            return None

    return tuple(ObjectChange(goal, track, anchor(goal)) for goal, track in pairs)


def _needs_space(measurement: Measurement) -> bool:
    """Whether an object that was to rotate is still there, and no turn in the picture plane explains it."""
    return any(
        change.goal.rotates and change.track and change.track.after and change.track.after.tilt is None
        for change in measurement.objects
    )
