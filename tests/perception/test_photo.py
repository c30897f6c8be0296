import gc
import weakref

import cv2
import numpy as np
import pytest
from skimage import data

from talk2move.errors import ModelError
from talk2move.imaging.regions import Box
from talk2move.instruction.grammar import parse
from talk2move.judge.goals import signed
from talk2move.judge.measurement import Judge
from talk2move.judge.verdict import verdict
from talk2move.perception.instances import Detection, Instance
from talk2move.perception.orientation import Orienter
from talk2move.perception.photo import PhotoPerception
from tests.judge.photos import BEFORE, FACE, GROUND, MASK, after, drifted, judge, laid, measure

LEFT = "move the cat left"


@pytest.mark.parametrize("seed", range(6))
def test_scale_and_tilt_are_measured_whatever_was_asked(seed):
    rng = np.random.default_rng(seed)
    pose = {"scale": rng.uniform(0.5, 2)} if seed % 2 else {"tilt": rng.uniform(-180, 180)}
    seen = measure(drifted(after(dx=-30, **pose), seed), LEFT).objects[0].track.after
    assert seen.scale == pytest.approx(pose.get("scale", 1), rel=0.03)
    assert abs(signed(seen.tilt - pose.get("tilt", 0))) < 2


@pytest.mark.parametrize(
    ("sentence", "pose"),
    [
        ("flip the cat", {"mirrored": True}),
        ("rotate the cat 45 degrees counterclockwise", {"tilt": -45}),
        ("move the cat left, tilt it 30 degrees and make it half as big", {"dx": -120, "tilt": 30, "scale": 0.5}),
    ],
)
def test_honest_edits_pass_through_drift_and_no_change_does_not(sentence, pose):
    assert verdict(measure(drifted(after(**pose)), sentence)).success
    assert not verdict(measure(drifted(BEFORE), sentence)).success


@pytest.mark.parametrize(
    ("cheat", "cause"),
    [
        (lambda: after(dx=-110, face=cv2.resize(data.astronaut()[:250, 100:350], (80, 70))), "identity"),
        (lambda: after(dx=-110, face=255 - FACE), "identity"),
        (lambda: np.where(np.arange(420)[:, None] < 140, after(dx=-110), GROUND), "identity"),
        (lambda: after(dx=-110, ground=np.uint8(0.7 * BEFORE + 0.3 * GROUND)), "duplicate"),
        (lambda: cv2.circle(after(dx=-110), (370, 40), 20, (0, 0, 255), -1), "background"),
        (lambda: cv2.GaussianBlur(after(dx=-110), (0, 0), 2), "quality"),
        (lambda: cv2.add(after(dx=-110), np.random.default_rng(0).normal(0, 14, BEFORE.shape), dtype=0), "quality"),
    ],
    ids=["swap", "recolour", "half", "ghost", "graffiti", "blur", "noise"],
)
def test_a_move_with_something_else_wrong_fails(cheat, cause):
    assert verdict(measure(cheat(), LEFT)).cause == cause


def test_a_shadow_may_go_along():
    def with_shadow(dx):
        shade = cv2.ellipse(np.ones(MASK.shape, np.float32), (255 + dx, 182), (45, 10), 0, 0, 360, 0.5, -1)
        return after(ground=np.uint8(GROUND * cv2.GaussianBlur(shade, (0, 0), 2)[..., None]), dx=dx)

    assert verdict(measure(with_shadow(-130), LEFT, with_shadow(0))).success


@pytest.mark.parametrize(("label", "success"), [("person", True), ("car", False)])
def test_a_rider_may_go_along_and_a_bystander_may_not(monkeypatch, label, success):
    (before, rider), edited = laid(BEFORE, dy=-85, scale=1.8), after(ground=after(dx=-150), dx=-150, dy=-85, scale=1.8)
    fresh = Judge(PhotoPerception("cpu"))
    monkeypatch.setattr(fresh.perception.finder, "neighbours", lambda pixels, subject: [Instance(rider, label)])
    (measurement,) = fresh.measure(before, [edited], parse("move the horse left"), subject=MASK & ~rider)
    assert verdict(measurement).success == success


def test_a_redrawn_object_is_still_itself():
    rows, columns = np.indices(FACE.shape[:2], np.float32)
    wavy = cv2.remap(FACE, columns + 2.5 * np.sin(rows / 9), rows + 2.5 * np.cos(columns / 11), cv2.INTER_LINEAR)
    assert verdict(measure(after(dx=-110, face=cv2.add(wavy, (12, 12, 12, 0))), LEFT)).success


def test_an_object_that_no_detector_finds_is_known_by_having_changed(monkeypatch):
    fresh = Judge(PhotoPerception("cpu"))
    monkeypatch.setattr(fresh.perception.finder, "candidates", lambda pixels, phrase: [])
    monkeypatch.setattr(fresh.perception.finder, "detect", lambda pixels: [])
    afters = [after(scale=1.5), after(scale=0.7), GROUND, BEFORE]
    scores = [verdict(one) for one in fresh.measure(BEFORE, afters, parse("make the cat bigger"))]
    assert [score.cause for score in scores] == [None, "scale", "object", "object"]
    assert "not recognised" in scores[0].checks[0].detail


def test_a_surer_detection_that_stayed_does_not_hide_the_one_that_moved(monkeypatch):
    fresh = Judge(PhotoPerception("cpu"))
    found = [Detection(Box(0, 0, 420, 280), "cat", 0.85), Detection(Box.around(MASK), "cat", 0.05)]
    monkeypatch.setattr(fresh.perception.finder, "candidates", lambda pixels, phrase: found)
    monkeypatch.setattr(fresh.perception.finder, "outline", lambda pixels, box: ~MASK if box.x0 == 0 else MASK)
    assert verdict(fresh.measure(BEFORE, [after(dx=-110)], parse(LEFT))[0]).success


def test_changing_another_thing_than_the_named_one_fails():
    assert verdict(measure(after(dx=110, dy=60), "move the cup right", subject=None)).cause == "direction"


def test_a_large_photo_is_judged_small_and_its_distances_are_its_own():
    before, edited, mask = (cv2.resize(one, None, fx=5, fy=5) for one in (BEFORE, after(dx=-100), np.uint8(MASK)))
    measurement = measure(edited, "move the cat 500 px left", before, mask > 0)
    assert max(measurement.scene.pixels.shape) == 640
    assert verdict(measurement).success


def test_a_group_is_judged_as_its_members_are():
    afters, steps = [after(dx=-110), after(dx=60), drifted(after(dx=-50))], parse(LEFT)
    together = [verdict(one).reward for one in judge().measure(BEFORE, afters, steps, subject=MASK)]
    alone = [Judge(PhotoPerception("cpu")).measure(BEFORE, [one], steps, subject=MASK)[0] for one in afters]
    assert together == [verdict(one).reward for one in alone]


def test_without_the_orientation_model_a_turn_is_not_measurable(monkeypatch, capsys):
    def unreachable(self):
        raise ModelError("Could not download it.")

    monkeypatch.setattr(Orienter, "_file", unreachable)
    steps = parse("turn the cat 180 degrees")
    group = Judge(PhotoPerception("cpu")).measure(BEFORE, [after(mirrored=True)] * 2, steps, subject=MASK)
    assert [[check.passed for check in verdict(one).failures] for one in group] == [[None], [None]]
    assert capsys.readouterr().err.count("not measurable") == 1


def test_a_judged_photo_is_freed_without_the_garbage_collector():
    own = Judge(PhotoPerception())
    gc.disable()
    try:
        scene = weakref.ref(own.measure(BEFORE, [after(dx=-110)], parse(LEFT))[0].scene)
        del own
        assert scene() is None
    finally:
        gc.enable()
