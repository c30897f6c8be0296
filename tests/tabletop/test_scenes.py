from itertools import islice, permutations

import numpy as np
import pytest
import torch

from talk2move.instruction.steps import SIGNS, TASKS
from talk2move.instruction.templates import DIRECTIONS
from talk2move.perception.turns import degrees_between, turn_about
from talk2move.tabletop.examples import SCALES, all_steps, examples, stills
from talk2move.tabletop.rendering import render
from talk2move.tabletop.shapes import KINDS, all_poses


def some(task, count, split="test", seed=0, loose=False):
    return list(islice(examples(task, split, seed, loose), count))


@pytest.mark.parametrize("task", TASKS)
def test_every_template_is_drawn(task):
    wanted = {step for pair in permutations(KINDS, 2) for step in all_steps(task, *pair)}
    assert {example.step for example in some(task, 2500, "train")} == wanted


def test_a_seed_decides_the_stream():
    assert some("resize", 5) == some("resize", 5) != some("resize", 5, seed=1)


def test_no_test_arrangement_is_trained_on_as_source_or_target():
    def arrangement(scene):
        return frozenset((thing.kind, thing.pose, int(8 * thing.x), int(8 * thing.y)) for thing in scene.things)

    tests = [example.before for task in TASKS for example in some(task, 100)]
    pairs = [pair for task in TASKS for loose in (False, True) for pair in some(task, 300, "train", loose=loose)]
    trained = [*(scene for pair in pairs for scene in pair[:2]), *islice(stills(0), 300)]
    assert {scene.split for scene in tests} == {"test"}
    assert {scene.split for scene in trained} == {"train"}
    for scene in tests:  # Neither the order of its objects, nor their sizes, nor a nudge makes another arrangement.
        nudged = (t._replace(size=1, x=(int(8 * t.x) + 0.5) / 8) for t in reversed(scene.things))
        twin = scene._replace(things=tuple(nudged))
        assert (arrangement(twin), twin.split) == (arrangement(scene), "test")


def test_a_loose_pairs_caption_is_the_template_nearest_to_its_change():
    ratios = set()
    for before, after, step in some("resize", 300, loose=True):
        ratios.add(ratio := after.things[-1].size / before.things[-1].size)
        assert step.scale == min([1, *SCALES], key=lambda scale: abs(np.log(ratio / scale)))
    assert len(ratios) == 300
    for before, after, step in some("translation", 300, loose=True):
        if step.direction:
            way = np.subtract(after.things[-1].centre, before.things[-1].centre)
            assert step.direction == max(DIRECTIONS, key=lambda direction: way @ SIGNS[direction])


def test_poses_turn_as_the_judge_understands_the_words():
    for before, after, step in some("rotation", 200):
        start, end = before.things[-1].pose, after.things[-1].pose
        asked = turn_about(step.axis, step.clockwise_angle)
        assert degrees_between(start.matrix.T @ end.matrix, asked) < 0.01
        assert any(np.allclose(end.matrix, pose.matrix) for pose in all_poses())


def test_masks_scale_as_asked_and_the_other_object_stays():
    for before, after, step in some("resize", 10):
        _, masks = render([before, after], 64)
        assert (masks[1, -1].sum() / masks[0, -1].sum()).sqrt() == pytest.approx(step.scale, rel=0.04)
        assert torch.equal(masks[0, :-1], masks[1, :-1])


def test_a_large_picture_shrinks_to_the_small_one():
    scenes = [example.before for example in some("rotation", 3)]
    small, large = render(scenes, 32)[0], render(scenes, 128)[0]
    assert (torch.nn.functional.avg_pool2d(large, 4) - small).abs().mean() < 0.003


def test_a_picture_does_not_depend_on_its_batch():
    scenes = [example.after for example in some("translation", 4)]
    assert torch.allclose(render(scenes, 48)[0][2], render(scenes[2:3], 48)[0][0], atol=1e-6)
