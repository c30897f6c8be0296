import json
import shutil

import numpy as np
import pytest
import torch

from talk2move.backbones.base import Options
from talk2move.backbones.loading import load_backbone
from talk2move.backbones.tabletop import known_steps, placed_words
from talk2move.backbones.tabletop_files import SHAPE, SHIPPED, WEIGHTS
from talk2move.editors.flow import load_flow_editor
from talk2move.errors import EditError, ModelError
from talk2move.instruction.templates import wordings, write
from talk2move.judge.measurement import Judge
from talk2move.judge.verdict import verdict
from talk2move.tabletop.colours import kinds_in
from talk2move.tabletop.perception import TabletopPerception
from talk2move.tabletop.samples import sample_scene
from talk2move.tabletop.shapes import KINDS
from tests.backbones.tiny import smooth_photo


@pytest.fixture(scope="module")
def shipped():
    return load_backbone("tabletop", "cpu", Options(dtype="float32"))


def test_the_shipped_model_is_small_and_knows_every_template(shipped):
    assert sum(path.stat().st_size for path in SHIPPED.iterdir()) <= 12e6
    assert {word for step in known_steps() for word in placed_words(step)} == set(shipped.network.shape.words)


def test_the_shipped_model_makes_most_edits_of_each_task():
    pictures, steps = zip(*map(sample_scene, range(36)), strict=True)
    edits = load_flow_editor("tabletop", device="cpu").edit_batch(pictures, [[step] for step in steps])
    judge = Judge(TabletopPerception())
    passed = [
        verdict(judge.measure(before, [edit.pixels], edit.steps)[0]).success
        for before, edit in zip(pictures, edits, strict=True)
    ]
    assert min(sum(passed[task::3]) for task in range(3)) >= 11


def test_every_wording_gives_one_condition(shipped):
    for seed in range(6):
        pixels, step = sample_scene(seed)
        for sentence in [*wordings(step), write(step).replace(step.object, f"toy {step.object}")]:
            assert torch.equal(shipped.encode(pixels, sentence)["words"], shipped.read(step))


def test_a_row_does_not_depend_on_its_batch(shipped):
    conditions = [shipped.encode(pixels, write(step)) for pixels, step in map(sample_scene, range(3))]
    latents = torch.randn(3, *shipped.latent_shape(conditions[0]), generator=torch.Generator().manual_seed(0))
    sigma = torch.tensor([1.0, 0.7, 0.4])
    together = shipped.velocity(latents, sigma, conditions)
    assert torch.allclose(together[1:2], shipped.velocity(latents[1:2], sigma[1:2], conditions[1:2]), atol=1e-4)


def test_only_the_named_object_changes(shipped):
    pictures, steps = zip(*map(sample_scene, range(12)), strict=True)
    source, words = shipped.to_latents(pictures), torch.stack(list(map(shipped.read, steps)))
    noise = torch.randn(source.shape, generator=torch.Generator().manual_seed(0))
    changed = (shipped.predict(noise, torch.ones(len(steps)), source, words) != source).any(1)[:, 0, : len(KINDS)]
    assert changed.tolist() == [[kind == step.object for kind in KINDS] for step in steps]


def test_scenes_survive_the_trip_through_latents(shipped):
    pictures = [sample_scene(seed)[0] for seed in range(30)]
    errors = abs(np.stack(shipped.to_pixels(shipped.to_latents(pictures))).astype(int) - pictures)
    assert errors.mean() < 2
    assert (errors > 20).mean() < 0.003


def test_any_picture_has_latents_and_any_latents_a_picture(shipped):
    chance = np.random.default_rng(0)
    pictures = [chance.integers(0, 256, (32, 32, 3), np.uint8), np.full((40, 90, 3), 128, np.uint8)]
    latents = shipped.to_latents(pictures)
    assert latents.isfinite().all()
    wild = 100 * torch.randn(8, *latents.shape[1:], generator=torch.Generator().manual_seed(0))
    assert shipped.autoencoder.decode(torch.cat([wild, 0 * wild])).isfinite().all()


def test_what_it_cannot_do_is_refused_with_the_cause(shipped):
    pixels, step = sample_scene(0)
    absent = next(kind for kind in KINDS if kind not in kinds_in(pixels))
    with pytest.raises(EditError, match="knows only rendered scenes"):
        shipped.encode(smooth_photo(64, 64), write(step))
    with pytest.raises(EditError, match=f"no '{absent}' in this scene.*{step.object}"):
        shipped.encode(pixels, f"move the {step.object} behind the {absent}")
    with pytest.raises(EditError, match=r"not taught.*45, 90, 135 or 180"):
        shipped.encode(pixels, f"turn the {step.object} 30 degrees")


def test_a_damaged_or_newer_folder_is_refused(tmp_path):
    folder = shutil.copytree(SHIPPED, tmp_path / "model")
    (folder / WEIGHTS).write_bytes((SHIPPED / WEIGHTS).read_bytes()[:1000])
    with pytest.raises(ModelError, match="not a whole tabletop model"):
        load_backbone(str(folder))
    (folder / SHAPE).write_text(json.dumps({"format_version": 2}))
    with pytest.raises(ModelError, match="format 2"):
        load_backbone(str(folder))
