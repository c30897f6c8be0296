"""Each of these is a way in which the rewards in the paper's public code can be gamed or go wrong."""

import cv2
import numpy as np
import pytest

from talk2move.instruction.steps import Rotate
from talk2move.judge.rewards import reward
from talk2move.judge.verdict import verdict
from talk2move.perception.orientation import decode, pose_of
from talk2move.perception.turns import turn_about
from tests.judge.boxes import FRAME, measured
from tests.judge.photos import BEFORE, GROUND, MASK, after, laid, measure

LEFT = "move the cat left"


def test_a_copy_or_a_pan_earns_little():
    honest = verdict(measure(after(dx=-110), LEFT))
    copy = verdict(measure(after(ground=BEFORE, dx=-110), LEFT))
    pan = verdict(measure(np.roll(BEFORE, -110, axis=1), LEFT))
    assert honest.success and (copy.cause, pan.cause) == ("duplicate", "camera")
    assert max(copy.reward, pan.reward) < honest.reward / 10


def test_the_destination_is_checked():
    sentence = "move the mug left, onto the sofa"
    assert verdict(measured(sentence, dx=-120, dy=50)).success
    assert verdict(measured(sentence, dx=-120, dy=-60)).cause == "destination"


def test_the_edge_of_a_destination_earns_less_than_its_inside():
    scores = [verdict(measured("move the mug onto the sofa", dx=-120, dy=dy)) for dy in range(-60, 60, 4)]
    passes = [score.reward for score in scores if score.success]
    assert 0.5 < passes[0] < max(passes) - 0.005


@pytest.mark.parametrize("scale", [1.25, 4])
def test_doing_nothing_earns_almost_nothing_and_deleting_earns_less(scale):
    sentence = f"make the cat {scale}x bigger"
    assert reward(measure(GROUND, sentence)) < reward(measure(BEFORE, sentence)) < 0.05


def test_an_object_is_not_confused_with_its_twin():
    with_twin = after(dx=-180, dy=-90)
    before = after(ground=with_twin)
    moved = measure(after(ground=with_twin, dx=-100, dy=70), "move the cat down and left", before)
    assert verdict(moved).success
    assert moved.objects[0].track.after.instance.box.centre == pytest.approx((150, 220), abs=2)
    assert not verdict(measure(with_twin, LEFT, before)).success
    assert not verdict(measure(laid(BEFORE, dx=-180, dy=40)[0], "move the cat down", before)).success


@pytest.mark.parametrize("axis", ["x", "y", "z"])
def test_both_ways_round_each_axis_are_told_apart_in_the_objects_own_frame(axis):
    facing_left = pose_of(azimuth=90, polar=20, roll=0)
    turn = facing_left.T @ (facing_left @ turn_about(axis, -45))
    passes = [
        (other, way)
        for other in "xyz"
        for way in ("clockwise", "counterclockwise")
        if verdict(measured([Rotate("mug", way, 45, other)], turn=turn)).success
    ]
    assert passes == [(axis, "counterclockwise")]


def test_roll_uses_all_its_bins_and_confidence_is_heeded():
    logits = np.zeros(902)
    logits[[0, 360 + 90, 540 + 330, 900]] = 1
    assert decode(logits) == pytest.approx(pose_of(0, 0, 150))
    logits[901] = 2
    assert decode(logits) is None


def test_l1_does_not_wrap_round():
    grey = np.full_like(BEFORE, 100)
    assert measure(grey + 1, LEFT, grey).background_l1 == pytest.approx(1 / 255)
    assert measure(grey - 1, LEFT, grey).background_l1 == pytest.approx(1 / 255)
    assert not verdict(measured("move the mug left", dx=-60, scene={"pixels": FRAME + 30})).success


@pytest.mark.parametrize("size", [(840, 560), (320, 320)])
def test_pictures_of_other_sizes_and_shapes_are_compared_in_one_frame(size):
    assert not verdict(measure(cv2.resize(BEFORE, size), "make the cat twice as big")).success
    measurement = measure(cv2.resize(after(dx=-110), size), "move the cat 110 px left")
    assert verdict(measurement).success
    assert measurement.objects[0].track.after.instance.mask.shape == MASK.shape
