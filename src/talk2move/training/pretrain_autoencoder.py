"""Training the tabletop autoencoder on single pictures.

The renderer's masks and places teach it where objects are. How they look, it learns by painting the picture again.
"""

from functools import cache
from itertools import islice
from pathlib import Path

import torch
from torch import Tensor

from talk2move.backbones.tabletop_autoencoder import Objects, TabletopAutoencoder, to_units
from talk2move.tabletop.examples import stills
from talk2move.tabletop.rendering import places, render_batches, to_bytes
from talk2move.tabletop.scenes import Scene
from talk2move.tabletop.shapes import KINDS
from talk2move.tabletop.sprites import composed
from talk2move.training.loop import run_loop
from talk2move.training.metrics import Row
from talk2move.training.muon import MuonOptimiser
from talk2move.training.pretrain_settings import AutoencoderSettings
from talk2move.training.randomness import generator

BLUR = 0.25  # noise on the codes of looks, which spreads them and makes a near miss decode cleanly
COVER_PICTURES = 12  # of a batch; telling kinds by colour needs few
COVER_WEIGHT, PLACE_WEIGHT = 10.0, 0.05


def train_autoencoder(autoencoder: TabletopAutoencoder, settings: AutoencoderSettings, seed: int, folder: Path) -> None:
    device = autoencoder.floors.device
    rendered = cache(lambda: _rendered(list(islice(stills(seed), settings.scenes)), autoencoder.size, device))
    optimiser = MuonOptimiser(autoencoder, settings, autoencoder.hidden_matrices, settings.matrix_rate)

    def step(index: int) -> Row:
        pictures, masks, where, kinds = rendered()  # not before a step needs them: a resumed run may have none left
        chance = generator(seed, "autoencoder", index)
        rows = torch.randint(len(pictures), (settings.batch,), generator=chance).to(device)
        batch, few = pictures[rows] / 255, rows[:COVER_PICTURES]
        cover = _cover_loss(autoencoder.coverage(batch[: len(few)]), masks[few] / 255, kinds[few])
        blur = BLUR * min(1, 0.2 + 1.2 * index / settings.steps)  # at first it would merge rare looks
        place, picture = _object_losses(autoencoder, batch, where[rows], kinds[rows], blur, chance)
        (COVER_WEIGHT * cover + PLACE_WEIGHT * place + picture).backward()
        return {"loss": picture.item()} | optimiser.step()

    run_loop(folder, "Pretraining the autoencoder", settings.steps, step, optimiser)


def _rendered(scenes: list[Scene], size: int, device: torch.device) -> tuple[Tensor, ...]:
    """Pictures and masks as bytes, and the objects' places and kinds."""
    batches = ((to_bytes(shown), to_bytes(cover)) for shown, cover in render_batches(scenes, size, device))
    kinds = torch.tensor([[KINDS.index(thing.kind) for thing in scene.things] for scene in scenes], device=device)
    return *map(torch.cat, zip(*batches, strict=True)), places(scenes).to(device), kinds


def _cover_loss(cover: Tensor, masks: Tensor, kinds: Tensor) -> Tensor:
    """Where a kind is absent, anything clearly below 0 is right."""
    true = torch.zeros_like(cover).scatter(1, kinds[..., None, None].expand_as(masks), masks)
    return torch.where(true > 0, cover - true, (cover + 0.02).relu()).square().mean()


def _object_losses(
    autoencoder: TabletopAutoencoder,
    pictures: Tensor,
    where: Tensor,
    kinds: Tensor,
    blur: float,
    chance: torch.Generator,
) -> tuple[Tensor, Tensor]:
    """The errors of the places that it reads, and of the pictures that it paints with objects at their true places."""
    with torch.no_grad():
        cover = autoencoder.coverage(pictures).clamp(0, 1)
    rows = torch.arange(len(pictures), device=pictures.device).repeat_interleave(kinds.shape[1])
    true, kinds = where.flatten(0, 1), kinds.flatten()
    read = autoencoder.read(pictures[rows], cover[rows, kinds], kinds)
    looks = read.looks + blur * torch.randn(read.looks.shape, generator=chance).to(pictures.device)
    layers = autoencoder.paint(Objects(true, looks), kinds).unflatten(0, where.shape[:2])
    painted = composed(autoencoder.paint_floor(autoencoder.read_floor(pictures, cover)), layers, where)
    # Roots keep the many small errors, which decide whether an object looks untouched, from being drowned out.
    place = ((to_units(read.places) - to_units(true)).square().sum(1) + 1e-4).sqrt()
    return place.mean(), ((painted - pictures).square().mean((1, 2, 3)) + 1e-5).sqrt().mean()
