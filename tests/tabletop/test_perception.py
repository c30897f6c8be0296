import subprocess
import sys
from itertools import islice

import cv2
import numpy as np
import pytest

from benchmarks.tabletop_perception import attempts
from talk2move.errors import SelectionError
from talk2move.instruction.steps import TASKS, Move
from talk2move.judge.measurement import Judge
from talk2move.judge.verdict import verdict
from talk2move.tabletop.choice import perception_for
from talk2move.tabletop.colours import is_scene
from talk2move.tabletop.examples import examples
from talk2move.tabletop.perception import TabletopPerception
from talk2move.tabletop.rendering import render_pixels
from talk2move.tabletop.samples import sample_scene
from talk2move.tabletop.scenes import Scene, Thing
from talk2move.tabletop.shapes import Pose


def scores(example, size=32):
    before, afters = attempts(example, size)
    measured = Judge(TabletopPerception()).measure(before, list(afters.values()), [example.step])
    return dict(zip(afters, map(verdict, measured), strict=True))


@pytest.mark.parametrize("task", TASKS)
def test_true_targets_pass_and_cheats_fail_with_less_reward(task):
    judged = [scores(example) for example in islice(examples(task, "test", "tests"), 25)]
    assert sum(one["true target"].success for one in judged) >= 24
    assert not any(one["unchanged"].success for one in judged)
    for cheat in set(judged[0]) - {"true target"}:
        assert sum(one[cheat].success for one in judged) <= 1, cheat
        assert sum(one[cheat].reward >= one["true target"].reward for one in judged) <= 1, cheat


@pytest.mark.parametrize("seed", [79, 247, 270, 426])
def test_a_blob_fails_where_its_edges_alone_would_pass(seed):
    judged = scores(next(examples("resize", "test", seed)))
    assert judged["true target"].success
    assert judged["a blob of its outline and colour"].cause == "identity"


@pytest.mark.parametrize("size", [48, 64, 200])
def test_true_targets_pass_at_other_sizes(size):
    for task in TASKS:
        assert scores(next(examples(task, "test", size)), size)["true target"].success


def test_an_object_must_have_room_unless_it_is_put_against_another():
    floor = next(examples("resize", "test", 0)).before.floor
    truck, duck = Thing("truck", Pose(0), 0.3, 0.7, 1), Thing("duck", Pose(0), 0.8, 0.7, 1)

    def score(step, **place):
        before, after = render_pixels([Scene(floor, (truck, one)) for one in (duck, duck._replace(**place))], 32)
        return verdict(*Judge(TabletopPerception()).measure(before, [after], [step]))

    assert score(Move("duck", "left"), x=0.68).success
    assert score(Move("duck", "left"), x=0.56, y=0.69).cause == "room"
    assert score(Move("duck", "up"), y=0.4).success
    assert score(Move("duck", "up"), y=0.2).cause == "room"
    assert score(Move("duck", relation="on", anchor="truck"), x=0.3, y=0.48).success


def test_an_absent_object_is_named_with_those_present():
    example = next(examples("rotation", "test", 0))
    scene = TabletopPerception().study(render_pixels([example.before], 32)[0])
    assert scene.find(f"little {example.step.object}").label == example.step.object
    with pytest.raises(SelectionError, match=f"no 'sofa'.*{example.step.object}"):
        scene.find("sofa")


def test_any_picture_gets_a_finite_reward():
    before, step = sample_scene(0)
    chance = np.random.default_rng(0)
    afters = [chance.integers(0, 256, (32, 32, 3), np.uint8) for _ in range(10)]
    afters += [np.full((20, 50, 3), chance.integers(0, 256, 3), np.uint8) for _ in range(10)]
    for score in map(verdict, Judge(TabletopPerception()).measure(before, afters, [step])):
        assert not score.success
        assert 0 <= score.reward < 0.1


def test_scenes_are_told_from_other_pictures():
    for seed in range(30):
        assert is_scene(sample_scene(seed)[0])
    assert isinstance(perception_for(sample_scene(0, 100)[0]), TabletopPerception)
    red_on_grey = cv2.circle(np.full((64, 64, 3), 180, np.uint8), (20, 20), 9, (230, 20, 20), -1)
    clouds = cv2.resize(np.random.default_rng(0).integers(90, 160, (6, 6, 3), np.uint8), (64, 64))
    for other in (red_on_grey, clouds, red_on_grey[:40], red_on_grey[:1, :1], np.zeros_like(clouds)):
        assert not is_scene(other)


def test_recognising_a_photo_does_not_import_torch():
    code = (
        "import sys, numpy; from talk2move.tabletop.choice import is_scene; "
        "print(is_scene(numpy.zeros((64, 64, 3), 'uint8')), 'torch' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["False", "False"]
