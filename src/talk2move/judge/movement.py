"""Checks on where an object went."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from talk2move.imaging.offsets import heading_of, offset_of
from talk2move.imaging.regions import Box
from talk2move.instruction.steps import A_LITTLE, A_LOT, SIGNS, Direction, Distance, Move
from talk2move.judge.checks import Check, aim, gate, unmeasurable
from talk2move.judge.destinations import FAR, distance_to, place_point, place_region, relation_region
from talk2move.judge.measurement import Measurement, ObjectChange
from talk2move.perception.instances import Instance

CONE = 35  # degrees that a move may stray from its direction
DISTANCE_ERROR = 0.2  # of a stated distance
VAGUE = {A_LITTLE: (0.3, 2.0), A_LOT: (0.55, 2.5)}  # multiples of their nominal distances that count
STRAY = 0.2  # of its own size, that an object may drift when it was not asked to move
CLEAR_MOVE = 3  # multiples of the least move that earn full credit
INSET = 0.2  # of its own size: how far inside its destination an object earns full credit
HEADINGS = np.array([heading_of(direction) for direction in SIGNS])
COVERED = 0.1  # a pixel's change at which something else is seen there


@dataclass(frozen=True)
class Journey:
    """An object's boxes before and after, and what a move between them is measured against."""

    start: Box
    end: Box
    measurement: Measurement
    change: ObjectChange

    @cached_property
    def shift(self) -> np.ndarray:
        """Of the centre; up and down, of the footing if the object was resized, as that should keep it."""
        shift = np.subtract(self.end.centre, self.start.centre)
        if self.change.goal.scale is not None:
            shift[1] = self.end.y1 - self.start.y1
        return shift

    def miss(self, offset: np.ndarray) -> np.ndarray:
        """How far it is from having moved by `offset`. A new shape may have any pivot inside the object."""
        miss = np.subtract(self.end.centre, self.start.centre) - offset
        if self.change.goal.scale is None and not self.change.goal.rotates:
            return miss
        slack = np.abs([self.end.width - self.start.width, self.end.height - self.start.height]) / 2
        return miss - np.clip(miss, -slack, slack)

    def least(self, heading: np.ndarray) -> float:
        """The shortest move along a unit vector that counts."""
        frame = self.measurement.limits.move * self.measurement.frame.extent(heading)
        return min(max(self.start.extent(heading) / 4, frame / 2), frame)

    def stated(self) -> np.ndarray:
        """The sum of the shifts that say how far."""
        return sum((self._offset(move) for move in self.change.goal.shifts), np.zeros(2))

    def unstated(self) -> np.ndarray:
        """The signs of the shifts that do not."""
        signs = (SIGNS[m.direction] for m in self.change.goal.shifts if m.direction and not m.distance)
        return np.sign(sum(signs, np.zeros(2)))

    def pixels(self, length: float) -> str:
        return f"{length / self.measurement.zoom:.0f} px"

    def _offset(self, move: Move) -> np.ndarray:
        if move.direction is None or move.distance is None:
            return np.zeros(2)
        return offset_of(move.direction, move.distance, self.start, self.measurement.frame, self.measurement.zoom)


def direction_of(vector: np.ndarray) -> Direction:
    return list(SIGNS)[(HEADINGS @ vector).argmax()]


def destination_region(journey: Journey) -> Box | None:
    """Where the centre should end, after any further shifts. None if there is no anchor to go by."""
    move, anchor = journey.change.goal.destination, journey.change.anchor
    if move and move.relation and anchor:
        region = relation_region(move.relation, journey.end, anchor.box)
    elif move and move.place and not move.relation:
        region = place_region(move.place, journey.end, journey.measurement.frame)
    else:
        return None
    x0, y0, x1, y1 = region.shifted(*journey.stated())
    x, y = journey.unstated()
    return Box(-FAR if x < 0 else x0, -FAR if y < 0 else y0, FAR if x > 0 else x1, FAR if y > 0 else y1)


def movement_checks(journey: Journey, placed: Instance) -> Iterator[Check]:
    goal = journey.change.goal
    if goal.destination and goal.destination.distance and not goal.shifts and (toward := _aimed_at(journey)):
        yield _approach(journey, goal.destination.distance, toward)
    elif goal.destination:
        region = destination_region(journey)
        yield _departure(journey, goal.destination, region)
        yield _arrival(journey, goal.destination, region, placed)
    elif journey.unstated().any():
        yield _direction(journey)
    elif journey.stated().any():
        yield from _distance(journey)
    else:
        drift = math.hypot(*journey.miss(np.zeros(2)))
        size = max(journey.start.width, journey.start.height, journey.end.width, journey.end.height)
        yield gate("position", drift, max(STRAY * size, 2), f"stands {journey.pixels(drift)} from its place")


def _direction(journey: Journey) -> Check:
    """A move with no distance: far enough to be seen, and within a cone."""
    signs, frame = journey.unstated(), journey.measurement.frame
    shift, miss = journey.shift - journey.stated(), journey.miss(journey.stated())
    heading = _unit(signs)
    if signs.all():  # A diagonal of the screen or of the frame.
        heading = max(heading, _unit(signs * (frame.width, frame.height)), key=lambda one: float(one @ shift))
    along, least = float(heading @ shift), journey.least(heading)
    across = min(abs(heading[0] * way[1] - heading[1] * way[0]) for way in (shift, miss))
    passed = along >= least and across <= along * math.tan(math.radians(CONE))
    clear = CLEAR_MOVE * least
    error = math.hypot(max(clear - along, 0), across * clear / max(along, clear))
    detail = f"{_went(journey)}; asked: {direction_of(signs)}, {journey.pixels(least)} or more"
    return aim("direction", passed, error, clear, detail)


def _distance(journey: Journey) -> Iterator[Check]:
    offset, shifts = journey.stated(), journey.change.goal.shifts
    length, heading = math.hypot(*offset), _unit(offset)
    along = float(heading @ journey.shift)
    if along <= 0:
        yield Check("direction", False, f"{_went(journey)}; asked: {direction_of(offset)}")
    vague = [VAGUE[move.distance] for move in shifts if move.distance and move.distance in VAGUE]
    low, high = vague[0] if vague else (1, 1)
    error = math.hypot(*journey.miss(heading * np.clip(along, low * length, high * length)))
    allowed = max(DISTANCE_ERROR * low * length, 1.5)
    detail = f"{_went(journey)}; asked: {'about ' if vague else ''}{journey.pixels(length)} {direction_of(offset)}"
    yield aim("distance", error <= allowed, error, low * length, detail)


def _aimed_at(journey: Journey) -> tuple[float, float] | None:
    """The point that a move of a stated distance heads for, as in "a bit closer to the plate"."""
    move, anchor, frame = journey.change.goal.destination, journey.change.anchor, journey.measurement.frame
    if move and move.relation == "near" and anchor:
        return anchor.box.centre
    return place_point(move.place, journey.start, frame) if move and move.place else None


def _approach(journey: Journey, distance: Distance, toward: tuple[float, float]) -> Check:
    """It may stop short of the distance only by having arrived."""
    heading, region = _unit(np.subtract(toward, journey.start.centre)), destination_region(journey)
    unit = journey.measurement.frame if distance.unit == "frame" else journey.start
    length = distance.value * (journey.measurement.zoom if distance.unit == "px" else unit.extent(heading))
    low, high = np.multiply(VAGUE.get(distance, (1, 1)), length)
    if region and distance_to(region, journey.end.centre) <= 1:
        low = min(low, journey.least(heading))
    along, went = float(heading @ journey.shift), math.hypot(*journey.shift)
    astray = max(math.sqrt(max(went**2 - along**2, 0)) - along, 0)
    error = math.hypot(went - np.clip(went, low, high), astray)
    detail = f"{_went(journey)}; asked: about {journey.pixels(length)} {direction_of(heading)}"
    return aim("distance", along > 0 and error <= max(DISTANCE_ERROR * low, 1.5), error, low, detail)


def _departure(journey: Journey, move: Move, region: Box | None) -> Check:
    """On the way to a destination any path will do, but a direction that comes with a relation must hold."""
    directed = move.direction if move.relation and not journey.change.goal.shifts else None
    heading = heading_of(directed) if directed else _unit(journey.shift)
    along, least = float(heading @ journey.shift), journey.least(heading) / 2
    detail = _went(journey) + (f"; asked: {directed}" if directed else "")
    if not directed and region and distance_to(region, journey.start.centre) > 0:
        return Check("direction", along >= least, detail)  # The credit lies in getting nearer.
    return aim("direction", along >= least, max(2 * least - along, 0), 2 * least, detail)


def _arrival(journey: Journey, move: Move, region: Box | None, placed: Instance) -> Check:
    anchor = journey.change.anchor
    if region is None:
        return unmeasurable("destination", f"the {move.anchor} was not found, or more than one was")
    where = f"{move.relation.replace('_', ' ')} the {move.anchor}" if move.relation else f"at the {move.place}"
    if anchor and move.relation in ("behind", "in_front_of"):
        shared = placed.mask & anchor.mask
        if shared.sum() > max(0.15 * min(placed.mask.sum(), anchor.mask.sum()), 20):
            covers = (journey.measurement.difference[shared] > COVERED).mean() > 0.25
            if covers == (move.relation == "behind"):
                return aim("destination", False, 1, 2, f"is not {where}: the wrong one is in front")
    error = distance_to(region, journey.end.centre)
    idle = max(distance_to(region, journey.start.centre), journey.start.width / 2)
    detail = f"is {where}" if error <= 1 else f"is {journey.pixels(error)} from being {where}"
    # Full credit lies a little way inside, or training would drift to the edge of what passes, and then over it.
    inset = min(INSET * min(journey.end.width, journey.end.height), region.width / 2, region.height / 2)
    return aim("destination", error <= 1, distance_to(region.grown(-inset), journey.end.centre), idle + inset, detail)


def _went(journey: Journey) -> str:
    length = math.hypot(*journey.shift)
    return f"moved {journey.pixels(length)} {direction_of(journey.shift)}" if length >= 1 else "did not move"


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / math.hypot(*vector) if vector.any() else np.array([1.0, 0.0])
