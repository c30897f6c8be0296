"""Pretraining of the tabletop model, which stands in for a pretrained editor: its autoencoder, then its transformer.

The paper's editors had seen objects move, turn and grow, but few pairs with a measured change. So the transformer
learns from loose pairs, in which the change is only near to what its caption says.
"""

from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from talk2move.backbones.base import Options
from talk2move.backbones.tabletop import LEAST_SIGMA, TabletopBackbone, known_steps, placed_words
from talk2move.backbones.tabletop_autoencoder import TabletopAutoencoder
from talk2move.backbones.tabletop_files import SHAPE, load_model, save_model
from talk2move.hub import quiet
from talk2move.instruction.steps import TASKS
from talk2move.tabletop.examples import examples
from talk2move.tabletop.rendering import render_batches
from talk2move.training.loop import run_loop
from talk2move.training.metrics import Row
from talk2move.training.muon import MuonOptimiser
from talk2move.training.pretrain_autoencoder import train_autoencoder
from talk2move.training.pretrain_settings import PretrainConfig
from talk2move.training.randomness import derive, generator

if TYPE_CHECKING:
    from talk2move.backbones.tabletop_network import TabletopNetwork

AUTOENCODER = "autoencoder"  # the folder of its checkpoint and metrics
STEEPEST = 0.3  # below this noise level, an error of the clean latents gains no more weight


def pretrain(config: PretrainConfig, folder: Path, device: torch.device) -> Path:
    """Train, or go on training, and return the model's folder."""
    if (folder / SHAPE).exists():
        return folder
    autoencoder, network = load_model(config.start) if config.start else _blank_model(config)
    backbone = TabletopBackbone(autoencoder, network, str(folder), device, Options(compile=config.compile))
    if not config.start:
        train_autoencoder(autoencoder, config.autoencoder, config.seed, folder / AUTOENCODER)
    _train_network(backbone, config, folder)
    save_model(autoencoder, network, folder)
    return folder


def _train_network(backbone: TabletopBackbone, config: PretrainConfig, folder: Path) -> None:
    sources, targets, words = _encoded_pairs(backbone, config)
    backbone.network.soft = True  # until it has learned which object a sentence names
    optimiser = MuonOptimiser(backbone.network, config, backbone.network.hidden_matrices, config.matrix_rate)

    def step(index: int) -> Row:
        chance = generator(config.seed, "pretrain", index)
        rows = torch.randint(len(sources), (config.batch,), generator=chance).to(backbone.device)
        # The tenth that would be past 1 is set to 1, where every sample begins.
        sigma = (LEAST_SIGMA + torch.rand(config.batch, generator=chance)).clamp(max=1).to(backbone.device)
        noise = torch.randn(config.batch, *targets.shape[1:], generator=chance).to(backbone.device)
        noisy = targets[rows].lerp(noise, sigma[:, None, None, None])
        errors = (backbone.predict(noisy, sigma, sources[rows], words[rows]) - targets[rows]).square().mean((1, 2, 3))
        loss = (errors / sigma.clamp(min=STEEPEST) ** 2).mean()  # the error of the velocity
        loss.backward()
        return {"loss": loss.item()} | optimiser.step()

    run_loop(folder, "Pretraining the transformer", config.steps, step, optimiser)


def _encoded_pairs(backbone: TabletopBackbone, config: PretrainConfig) -> tuple[Tensor, Tensor, Tensor]:
    """Sources, targets and the words of their captions."""
    streams = (examples(task, "train", f"pretrain {config.seed}", loose=not config.exact) for task in TASKS)
    pairs = [pair for stream, count in zip(streams, config.pairs, strict=True) for pair in islice(stream, count)]
    batches = render_batches([scene for pair in pairs for scene in pair[:2]], backbone.size, backbone.device)
    latents = torch.cat([backbone.autoencoder.encode(pictures) for pictures, _ in batches])
    read = cache(backbone.read)
    words = torch.stack([read(pair.step) for pair in pairs])
    return latents[0::2], latents[1::2], words.to(backbone.device)


def _blank_model(config: PretrainConfig) -> tuple[TabletopAutoencoder, "TabletopNetwork"]:
    with quiet():
        from talk2move.backbones.tabletop_network import Shape, TabletopNetwork

    torch.manual_seed(derive(config.seed, "pretrain"))
    words = tuple(sorted({word for step in known_steps() for word in placed_words(step)}))
    shape = Shape(config.size, config.width, config.layers, words, config.tokens)
    return TabletopAutoencoder(config.size), TabletopNetwork(shape)
