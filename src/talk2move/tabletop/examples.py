"""Pairs of scenes for each of the paper's templates.

An exact pair shows just what its template asks for. A loose pair is like two frames of a video: the object changed
by any amount and in any direction, and its caption is the template that comes nearest.
"""

import math
import random
from collections.abc import Iterator
from functools import cache
from itertools import permutations, product
from typing import NamedTuple

from talk2move.instruction.steps import SIGNS, Axis, Move, Relation, Resize, Rotate, Spin, Task
from talk2move.instruction.templates import ANGLES, DIRECTIONS, RATIOS
from talk2move.tabletop.floors import Floor
from talk2move.tabletop.scenes import LARGEST, LENGTH, MARGIN, RISE, SMALLEST, Scene, Split, Thing
from talk2move.tabletop.shapes import EIGHTHS, KINDS, Pose, all_poses

Template = Move | Rotate | Resize

AXES: tuple[Axis, ...] = ("x", "y", "z")
SPINS: tuple[Spin, ...] = ("clockwise", "counterclockwise")
SCALES = tuple(scale for ratio in map(float, RATIOS) for scale in (ratio, 1 / ratio))
SIDES: dict[Relation, tuple[tuple[int, int], ...]] = {  # of the other object, on which this one may end
    "on": ((0, -1),),
    "left_of": ((-1, 0),),
    "right_of": ((1, 0),),
    "behind": ((0, -1),),
    "in_front_of": ((0, 1),),
    "near": ((-1, 0), (1, 0)),
}
THINGS = 3  # in each scene of a pair
USUAL = (0.8, 1.2)  # sizes, but for resizing
UPRIGHT = 0.4  # the share of the objects in stills that are upright and of any size
TOUCHING = 0.35  # of an object's room, that another may take in a still
TRIES = 10  # to find room for the third object
STRIDE = (0.25, 0.5)  # frames that an exact move in a direction covers
GAP = 0.03  # between an object and the one that it is put beside
STACKED = 0.25  # from the footing of an object of size 1 up to that of one on top of it
LOOSE_STRIDE, LOOSE_GAP = (0.1, 0.6), (0.0, 0.2)
LOOSE_SLIPS = (-1, 0, 0, 1)  # eighths by which an object's heading changes as it tips over


class Example(NamedTuple):
    before: Scene
    after: Scene
    step: Template


def all_steps(task: Task, kind: str, other: str) -> list[Template]:
    """The task's templates, filled in for an object of this kind that stands with another."""
    if task == "rotation":
        return [Rotate(kind, spin, angle, axis) for axis, spin, angle in product(AXES, SPINS, ANGLES)]
    if task == "resize":
        return [Resize(kind, scale) for scale in SCALES]
    headed = [Move(kind, direction) for direction in DIRECTIONS]
    return [*headed, *(Move(kind, relation=relation, anchor=other) for relation in SIDES)]


def examples(task: Task, split: Split, seed: int | str, loose: bool = False) -> Iterator[Example]:
    """An endless, seeded stream in which every template is equally likely."""
    rng = random.Random(f"{task} {split} {seed}")
    while True:
        other, step = rng.choice(_requests(task))
        while not (example := _attempt(other, step, rng, loose)) or not _belongs(example, split):
            pass
        yield example


def stills(seed: int | str) -> Iterator[Scene]:
    """An endless, seeded stream of training scenes in which objects have any pose, and may touch."""
    rng = random.Random(f"stills {seed}")

    def thing(kind: str) -> Thing:
        if rng.random() < UPRIGHT:
            return _anywhere(kind, _between(SMALLEST, LARGEST, rng), rng)
        return _anywhere(kind, _between(*USUAL, rng), rng)._replace(pose=rng.choice(all_poses()))

    while True:
        first, second = map(thing, rng.sample(KINDS, 2))
        while first.room.overlap(second.room) > TOUCHING * min(first.room.area, second.room.area):
            first, second = (_anywhere(t.kind, 0.99 * t.size, rng)._replace(pose=t.pose) for t in (first, second))
        if (scene := Scene(Floor.random(rng), (first, second))).split == "train":
            yield scene


@cache
def _requests(task: Task) -> list[tuple[str, Template]]:
    return [(other, step) for kind, other in permutations(KINDS, 2) for step in all_steps(task, kind, other)]


def _belongs(example: Example, split: Split) -> bool:
    return example.before.split == split and (split == "test" or example.after.split == split)


def _attempt(kind: str, step: Template, rng: random.Random, loose: bool) -> Example | None:
    """A random pair with an object of this kind and a third standing by, or None if there was no room for it."""
    if isinstance(step, Resize):
        scale = _near(step.scale, rng) if loose else step.scale
        size = _between(max(SMALLEST, SMALLEST / scale), min(LARGEST, LARGEST / scale), rng)
        large = _anywhere(step.object, max(size, size * scale), rng)
        start, end = large._replace(size=size), large._replace(size=size * scale)
        other = _anywhere(kind, _between(SMALLEST, 1, rng), rng)
    else:
        start, other = (_anywhere(name, _between(*USUAL, rng), rng) for name in (step.object, kind))
        end = _turned(start, step, rng, loose) if isinstance(step, Rotate) else _moved(start, other, step, rng, loose)
    if isinstance(step, Move) and step.relation and math.dist(start.centre, end.centre) < STRIDE[0]:
        return None
    stacked = isinstance(step, Move) and step.relation == "on"
    if not (end.in_frame and start.apart(other) and (stacked or end.apart(other))):
        return None
    kind = rng.choice([name for name in KINDS if name not in (other.kind, start.kind)])
    for _ in range(TRIES):
        third = _anywhere(kind, _between(SMALLEST, 1, rng), rng)
        if all(map(third.apart, (start, end, other))):
            floor = Floor.random(rng)
            return Example(Scene(floor, (other, third, start)), Scene(floor, (other, third, end)), step)
    return None


def _between(low: float, high: float, rng: random.Random) -> float:
    return low * (high / low) ** rng.random()


def _near(scale: float, rng: random.Random) -> float:
    """Any scale that is nearer to this one than to the other templates' or to no change."""
    scales = sorted([1, *SCALES])
    at = scales.index(scale)
    lower, higher = scales[max(at - 1, 0)], scales[min(at + 1, len(scales) - 1)]
    return _between(math.sqrt(lower * scale), math.sqrt(scale * higher), rng)


def _anywhere(kind: str, size: float, rng: random.Random) -> Thing:
    half = (LENGTH / 2 + MARGIN) * size
    x, y = rng.uniform(half, 1 - half), rng.uniform(half, 1 - half)
    return Thing(kind, Pose(rng.randrange(EIGHTHS)), x, y + RISE * size, size)


def _turned(start: Thing, step: Rotate, rng: random.Random, loose: bool) -> Thing:
    # Clockwise is as seen from the front, the right and above; y points left, so it alone keeps its sign.
    eighths = round(step.clockwise_angle / 45)
    pose = start.pose.turned("z", rng.choice(LOOSE_SLIPS)) if loose and step.axis != "z" else start.pose
    return start._replace(pose=pose.turned(step.axis or "z", eighths if step.axis == "y" else -eighths))


def _moved(start: Thing, other: Thing, step: Move, rng: random.Random, loose: bool) -> Thing:
    slant = rng.uniform(-1, 1) if loose else 0  # any heading that is nearer to this one than to the next
    if step.direction:
        origin, (dx, dy) = start, SIGNS[step.direction]
        way = rng.uniform(*LOOSE_STRIDE if loose else STRIDE) / math.hypot(1, slant)
    else:
        assert step.relation
        origin, (dx, dy) = other, rng.choice(SIDES[step.relation])
        if step.relation == "on":
            return start._replace(x=other.x + slant * LENGTH * other.size / 2, y=other.y - STACKED * other.size)
        way = LENGTH * (start.size + other.size) / 2 + (rng.uniform(*LOOSE_GAP) if loose else GAP)
    return start._replace(x=origin.x + way * (dx + slant * dy), y=origin.y + way * (dy + slant * dx))
