"""The `strict` protocol: what was asked for happened, and nothing else did."""

from collections.abc import Iterator
from dataclasses import replace

from talk2move.judge.checks import CAUSES, LEAST_CREDIT, Check, gate
from talk2move.judge.goals import Goal
from talk2move.judge.measurement import Measurement, ObjectChange
from talk2move.judge.movement import Journey, movement_checks
from talk2move.judge.shape import rotation_checks, size_check
from talk2move.perception.base import Limits, Room

TOUCHING = ("on", "in", "under", "behind", "in_front_of")


def strict_checks(measurement: Measurement) -> list[Check]:
    """In the order of CAUSES, so that the first to fail is the most telling."""
    checks = [named(check, change) for change in measurement.objects for check in _object_checks(measurement, change)]
    return sorted([*checks, *_scene_checks(measurement)], key=lambda check: CAUSES.index(check.name))


def named(check: Check, change: ObjectChange) -> Check:
    return Check(check.name, check.passed, f"{change.goal.phrase}: {check.detail}", check.credit, check.asked)


def lost(change: ObjectChange) -> Check:
    """The check that fails when an object cannot be followed from one picture to the other."""
    if change.track is None:
        return Check("object", False, "not found in the unedited picture", 0)
    return Check("identity", False, "gone from its place, and not found anywhere else", 0)


def _object_checks(measurement: Measurement, change: ObjectChange) -> Iterator[Check]:
    track, limits = change.track, measurement.limits
    if track is None or track.after is None:
        yield lost(change)
        return
    seen = track.after
    if not track.before.score:
        yield Check("object", True, "not recognised, so taken to be the thing that changed")
    detail = f"matches its old self by {seen.identity:.2f}; least: {limits.identity:g}"
    yield Check("identity", bool(seen.identity >= limits.identity), detail, _floored(seen.identity**2))
    detail = f"{track.copy:.0%} of a copy stayed behind; most: {limits.copy:.0%}"
    yield Check("duplicate", bool(track.copy <= limits.copy), detail, _floored(1 - 0.9 * track.copy))
    yield from movement_checks(Journey(track.before.box, seen.instance.box, measurement, change), seen.instance)
    yield size_check(change.goal, seen, limits)
    yield from rotation_checks(change.goal, seen, limits)
    if seen.room:
        yield _room_check(change.goal, seen.room, limits)


def _room_check(goal: Goal, room: Room, limits: Limits) -> Check:
    """It stays in the frame, and out of other objects unless the sentence puts it against one."""
    against = goal.destination is not None and goal.destination.relation in TOUCHING
    lost_to = {"the frame cuts off": room.cut_off, "another object shares": 0 if against else room.shared}
    what, share = max(lost_to.items(), key=lambda item: item[1])
    check = gate("room", share, limits.room, f"{what} {share:.0%} of it; most: {limits.room:.1%}")
    # A near miss earns less too, which warns a learner before it collides.
    return check if against else replace(check, credit=check.credit * _floored(1 - room.tight))


def _scene_checks(measurement: Measurement) -> Iterator[Check]:
    seen, limits, l1 = measurement.observation, measurement.limits, measurement.coarse_l1
    detail = f"the frame panned or zoomed by {seen.camera:.1%}; most: {limits.camera:.1%}"
    yield gate("camera", seen.camera, limits.camera, detail)
    detail = (
        f"{seen.disturbance:.1%} of the frame changed elsewhere, L1 {l1:.3f}; "
        f"most: {limits.disturbance:.1%}, {limits.background_l1:g}"
    )
    yield gate("background", max(seen.disturbance / limits.disturbance, l1 / limits.background_l1), 1, detail)
    detail = f"added blur {seen.blur:.1f} px, noise {seen.noise:.1%}; most: {limits.blur:g} px, {limits.noise:.1%}"
    yield gate("quality", max(seen.blur / limits.blur, seen.noise / limits.noise), 1, detail)


def _floored(credit: float) -> float:
    return float(LEAST_CREDIT + (1 - LEAST_CREDIT) * credit)
