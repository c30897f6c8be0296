from itertools import islice

import cv2
import numpy as np
import pytest
import torch

from talk2move.backbones import lora
from talk2move.editors.flow import FlowEditor, load_flow_editor
from talk2move.editors.flow_pasting import Backdrop, paste_change
from talk2move.errors import EditError
from talk2move.imaging.regions import Box
from talk2move.instruction.grammar import parse
from talk2move.instruction.steps import TASKS, Move, Rotate
from talk2move.perception.instances import Selection
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_pixels
from tests.backbones.tiny import smooth_photo, tiny_backbone, tiny_model, with_trained_adapter

LEFT = [Move("mug", "left")]
RED = (220, 30, 30)
OLD, NEW = np.s_[300:500, 800:1000], np.s_[300:500, 200:400]


@pytest.fixture(scope="module")
def backbone():
    return tiny_backbone()


def scene(where):
    """A red block on a textured ground, 1203 x 801."""
    rng = np.random.default_rng(0)
    ground = cv2.resize(rng.integers(70, 190, (40, 60, 3), dtype=np.uint8), (1203, 801), None, 0, 0, cv2.INTER_CUBIC)
    ground += rng.integers(0, 8, ground.shape, dtype=np.uint8)
    ground[where] = RED
    return ground


def as_a_model_draws(pixels, zoom=1.03):
    """Smaller, of another aspect, zoomed, shifted and tinted."""
    small = cv2.resize(pixels, (608, 416), interpolation=cv2.INTER_AREA)
    warped = cv2.warpAffine(small, np.array([[zoom, 0, -14], [0, zoom, -3]]), (608, 416), borderMode=1)
    return np.clip(warped * [1.04, 1, 0.95] + [5, 0, -4], 0, 255).astype(np.uint8)


def test_only_the_change_comes_back_in_the_photos_frame_and_colours():
    photo, wanted = scene(OLD), scene(NEW)
    result, share = paste_change(Backdrop(photo), as_a_model_draws(wanted))
    near = np.zeros(photo.shape[:2], bool)
    near[260:540, 160:440] = near[260:540, 760:1040] = True
    assert np.array_equal(result[~near], photo[~near])
    assert np.abs(result.astype(int) - wanted)[near].mean() < 4
    red = Box.around(np.abs(result.astype(int) - RED).max(axis=2) < 30)
    assert red == pytest.approx((200, 300, 400, 500), abs=3)
    assert share == pytest.approx(2 * 200**2 / photo[..., 0].size, rel=0.2)


def test_an_object_keeps_a_colour_that_the_background_lacks():
    photo, wanted = (np.dstack([scene(where)[..., 1]] * 3) for where in (OLD, NEW))
    photo[OLD] = wanted[NEW] = RED
    blotches = cv2.resize(np.random.default_rng(0).normal(0, 1.5, (64, 64, 3)), (608, 416))
    output = (cv2.resize(wanted, (608, 416), interpolation=cv2.INTER_AREA) + blotches).round().astype(np.uint8)
    result, _ = paste_change(Backdrop(photo), output)
    assert result[320:480, 220:380].mean(axis=(0, 1)) == pytest.approx(RED, abs=4)


def test_a_shift_and_a_tint_alone_leave_every_pixel_as_it_was():
    photo = scene(OLD)
    result, share = paste_change(Backdrop(photo), as_a_model_draws(photo))
    assert share == 0 and np.array_equal(result, photo)


@pytest.mark.parametrize("colour", [RED, (255, 255, 255)])
def test_alpha_moves_with_a_cut_out_object(colour):
    photo, wanted = np.zeros((2, 801, 1203, 4), np.uint8)
    photo[OLD] = wanted[NEW] = (*colour, 255)
    photo[700:, :] = wanted[700:, :] = (20, 60, 200, 255)
    output = cv2.resize(Backdrop(wanted).flat, (608, 416), interpolation=cv2.INTER_AREA)
    result, _ = paste_change(Backdrop(photo), output)
    assert Box.around(result[:700, :, 3] > 0) == pytest.approx((200, 300, 400, 500), abs=3)
    assert np.abs(result[306:494, 206:394].astype(int) - (*colour, 255)).max() <= 2
    assert np.array_equal(result[600:], photo[600:])


@pytest.mark.parametrize("task", TASKS)
def test_a_small_rendered_scenes_whole_change_is_kept(task):
    for example in islice(examples(task, "test", 0), 5):
        before, after = render_pixels([example.before, example.after], 32)
        result, _ = paste_change(Backdrop(before), after)
        assert np.abs(result.astype(int) - after).max() <= 12


def test_a_faint_difference_away_from_a_small_pictures_change_is_dropped():
    before = np.full((32, 32, 3), 150, np.uint8)
    after = before.copy()
    after[4:9, 4:9], after[9, 4:9], after[20:24, 20:24] = 30, 130, 130
    result, _ = paste_change(Backdrop(before), after)
    assert np.array_equal(result[:16], after[:16])
    assert np.array_equal(result[16:], before[16:])


def test_a_translucent_photo_keeps_its_alpha():
    photo = np.dstack([scene(OLD), np.full((801, 1203), 140, np.uint8)])
    result, _ = paste_change(Backdrop(photo), as_a_model_draws(scene(NEW)))
    assert (result[..., 3] == 140).all()
    assert np.abs(result[400, 300, :3].astype(int) - RED).max() < 15


@pytest.mark.parametrize("shape", [(1, 1, 3), (3, 700, 3), (333, 41, 4), (97, 131, 3)])
@pytest.mark.parametrize("raw", [False, True])
def test_any_size_in_gives_the_same_size_out(backbone, shape, raw):
    photo = np.random.default_rng(0).integers(0, 256, shape, dtype=np.uint8)
    untouched = photo.copy()
    edit = FlowEditor(backbone, raw, steps=1).edit(photo, LEFT)
    assert (edit.pixels.shape, edit.pixels.dtype, edit.mask.shape) == (shape, np.uint8, shape[:2])
    assert np.array_equal(photo, untouched)


def test_a_batch_gives_each_pictures_single_result_and_seeds_differ(backbone):
    editor = FlowEditor(backbone, raw=True, steps=2)
    photos = [smooth_photo(), smooth_photo(40, 120), smooth_photo(seed=1)]
    steps = [LEFT, parse("move the mug up, then make it bigger"), parse("shrink the cup by 25%")]
    for photo, its_steps, edit in zip(photos, steps, editor.edit_batch(photos, steps, seed=5), strict=True):
        assert np.array_equal(edit.pixels, editor.edit(photo, its_steps, seed=5).pixels)
    assert not np.array_equal(edit.pixels, editor.edit(photo, its_steps, seed=6).pixels)


def test_each_step_edits_the_last_result_and_a_plain_rotation_is_about_z(backbone, monkeypatch):
    editor, asked, encode = FlowEditor(backbone, steps=1), [], backbone.encode
    first = editor.edit(smooth_photo(), LEFT)
    monkeypatch.setattr(backbone, "encode", lambda *inputs: asked.append(inputs) or encode(*inputs))
    edit = editor.edit(smooth_photo(), [*LEFT, Rotate("mug")], Selection(point=(3, 4)))
    assert edit.steps == (*LEFT, Rotate("mug", axis="z"))
    assert [parse(prompt)[0] for _, prompt in asked] == list(edit.steps)
    assert np.array_equal(asked[1][0], first.pixels)
    assert "does not steer" in edit.notes[0] and "vertical axis" in edit.notes[1]


def test_an_ignored_edit_and_a_broken_model_are_reported(backbone, monkeypatch):
    editor = FlowEditor(backbone, steps=1)
    monkeypatch.setattr(backbone, "to_pixels", lambda _: [smooth_photo()])
    assert "changed nothing" in editor.edit(smooth_photo(), LEFT).notes[0]
    monkeypatch.setattr(backbone, "velocity", lambda latents, *_, **__: latents * torch.nan)
    with pytest.raises(EditError, match="not finite"):
        editor.edit(smooth_photo(), LEFT)


def test_an_adapter_is_run_as_it_was_trained(tmp_path):
    trained, path = with_trained_adapter(tiny_backbone(size=32)), tmp_path / "adapter.safetensors"
    trained.steps, trained.guidance = 3, 1
    lora.export(trained, path)
    editor = load_flow_editor(str(tiny_model("qwen")), path, "cpu", raw=True)
    assert (editor.steps, editor.guidance, editor.backbone.output_shape((500, 500))) == (3, 1, (32, 32))
    found, wanted = (one.edit(smooth_photo(), LEFT).pixels for one in (editor, FlowEditor(trained, raw=True)))
    assert np.abs(found.astype(int) - wanted).mean() < 1.5  # bfloat16, where the processor has it
