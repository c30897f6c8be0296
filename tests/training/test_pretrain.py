import os
import signal

import pytest
import torch
from safetensors.torch import load_file

from talk2move.backbones.tabletop_files import WEIGHTS
from talk2move.training.metrics import read_metrics
from talk2move.training.muon import MuonOptimiser, orthogonalised
from talk2move.training.pretrain import AUTOENCODER, pretrain
from talk2move.training.pretrain_settings import AutoencoderSettings, PretrainConfig
from talk2move.training.stopping import Stopped

CPU = torch.device("cpu")
AUTOENCODING = AutoencoderSettings(scenes=32, steps=4, batch=8, warmup=0)
TINY = PretrainConfig(width=32, layers=1, steps=4, batch=16, pairs=(8, 8, 8), warmup=0, autoencoder=AUTOENCODING)


def test_both_losses_fall(tmp_path):
    longer = {"steps": 60, "autoencoder": AUTOENCODING.model_copy(update={"steps": 30})}
    pretrain(TINY.model_copy(update=longer), tmp_path, CPU)
    for folder in (tmp_path / AUTOENCODER, tmp_path):
        losses = [row["loss"] for row in read_metrics(folder)]
        assert sum(losses[-10:]) < 0.9 * sum(losses[:10])


@pytest.mark.parametrize("stop_at", [1, 5], ids=["autoencoder", "transformer"])
def test_a_stopped_run_resumes_to_the_same_weights(tmp_path, monkeypatch, stop_at):
    straight = load_file(pretrain(TINY, tmp_path / "straight", CPU) / WEIGHTS)
    step, calls = MuonOptimiser.step, iter(range(100))

    def interrupted(optimiser):
        if next(calls) == stop_at:
            os.kill(os.getpid(), signal.SIGTERM)
        return step(optimiser)

    monkeypatch.setattr(MuonOptimiser, "step", interrupted)
    with pytest.raises(Stopped):
        pretrain(TINY, tmp_path / "resumed", CPU)
    resumed = load_file(pretrain(TINY, tmp_path / "resumed", CPU) / WEIGHTS)
    assert next(calls) == AUTOENCODING.steps + TINY.steps
    assert all(torch.equal(straight[name], resumed[name]) for name in straight)


def test_going_on_from_a_model_keeps_its_autoencoder(tmp_path):
    first = pretrain(TINY, tmp_path / "first", CPU)
    second = pretrain(TINY.model_copy(update={"start": first}), tmp_path / "second", CPU)
    before, after = load_file(first / WEIGHTS), load_file(second / WEIGHTS)
    assert {name.split(".")[0] for name in before if not torch.equal(before[name], after[name])} == {"network"}


@pytest.mark.parametrize("shape", [(3, 8, 24), (2, 24, 8)])
def test_muon_keeps_the_singular_vectors_and_levels_their_values(shape):
    matrices = torch.randn(shape, generator=torch.Generator().manual_seed(0))
    left, _, right = torch.linalg.svd(matrices, full_matrices=False)
    values = left.mT @ orthogonalised(matrices).float() @ right.mT
    assert torch.allclose(values, torch.eye(8).expand_as(values), atol=0.35)
    assert (values - torch.diag_embed(values.diagonal(dim1=1, dim2=2))).abs().max() < 0.1
