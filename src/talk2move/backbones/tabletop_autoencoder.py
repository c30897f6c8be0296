"""The tabletop editor's autoencoder, in the place of a VAE. It sees a picture as objects on a floor.

A latent has a token for each kind of object and one for the floor. An object's token says whether it is there,
where, how large, and how it looks. The look is a code that the autoencoder invents: nothing tells it of poses.
"""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d, normalize, rms_norm

from talk2move.tabletop.shapes import KINDS
from talk2move.tabletop.sprites import FEW, composed, glimpsed, placed

LOOK = 8  # numbers in the code of an object's look
CHANNELS, TOKENS = 4 + LOOK, len(KINDS) + 1
HIDDEN = 128
GLIMPSE = 16  # cells a side
REACH = 5.0  # a glimpse's side, in root mean square radii of what the object covers
SOLID = 0.6  # an object is there if it covers this much of some pixel
STRAY = 0.25  # less cover than this may be another object's edge, or the floor's tint
FLOOR_UNIT = 0.04  # the root mean square of each learned floor
GREY = 0.675  # the middle of the floors' tones
UNITS = (4.0, 4.0, 3.0)  # of latents: to a frame across and down, and to the logarithm of a side


class Objects(NamedTuple):
    places: Tensor  # (..., 3): see `sprites`
    looks: Tensor  # (..., LOOK)


class TabletopAutoencoder(nn.Module):
    def __init__(self, size: int) -> None:
        super().__init__()
        self.size, self.cells = size, size * 5 // 4
        self.cover = nn.Sequential(nn.Linear(3, 32), nn.ReLU(), nn.Linear(32, len(KINDS)))
        self.readers: Any = nn.ModuleList(_perceptron(4 * GLIMPSE**2 + 1, 3 + LOOK) for _ in KINDS)
        self.painters: Any = nn.ModuleList(_perceptron(LOOK, 4 * self.cells**2) for _ in KINDS)
        self.floors = nn.Parameter(0.1 * torch.randn(CHANNELS, 3 * size**2))
        for network in (*self.readers, *self.painters):
            network[-1].weight.data.mul_(0.1)
            network[-1].bias.data.zero_()

    @property
    def hidden_matrices(self) -> list[Tensor]:
        """The weights of the readers and painters, but for the readers' narrow outputs."""
        layers = [*(reader[:-1] for reader in self.readers), *self.painters]
        return [weight for part in layers for weight in part.parameters() if weight.ndim == 2]

    @torch.no_grad()
    def encode(self, pictures: Tensor) -> Tensor:
        """Pictures (batch, 3, size, size) from 0 to 1, as latents (batch, CHANNELS, 1, TOKENS)."""
        cover = self.coverage(pictures).clamp(0, 1)
        there = cover.amax((2, 3)) > SOLID
        rows, kinds = there.nonzero().unbind(1)
        places, looks = self.read(pictures[rows], cover[rows, kinds], kinds)
        tokens = pictures.new_zeros(len(pictures), TOKENS, CHANNELS)
        tokens[rows, kinds] = torch.cat([torch.ones_like(places[:, :1]), to_units(places), looks], dim=1)
        tokens[:, -1] = self.read_floor(pictures, cover)
        return tokens.mT[:, :, None].contiguous()

    @torch.no_grad()
    def decode(self, latents: Tensor) -> Tensor:
        tokens = latents[:, :, 0].mT
        rows, kinds = (tokens[:, :-1, 0] > 0.5).nonzero().unbind(1)
        places = _from_units(tokens[:, :-1, 1:4])
        layers = latents.new_zeros(len(latents), len(KINDS), 4, self.size, self.size)
        layers[rows, kinds] = self.paint(Objects(places[rows, kinds], tokens[rows, kinds, 4:]), kinds)
        return composed(self.paint_floor(tokens[:, -1]), layers, places).clamp(0, 1)

    def coverage(self, pictures: Tensor) -> Tensor:
        """How much of each pixel each kind covers, (batch, kinds, size, size); below 0 is none."""
        colours = 4 * (pictures.movedim(1, -1) - GREY)
        parts = colours.split(FEW if pictures.is_cpu else len(pictures))
        return torch.cat([self.cover(part).movedim(-1, 1) for part in parts])

    def read(self, pictures: Tensor, cover: Tensor, kinds: Tensor) -> Objects:
        """One object in each picture, from a glimpse of what it covers."""
        rough = _extent((cover - STRAY).relu())
        seen = glimpsed(torch.cat([3 * (pictures - GREY) * cover[:, None], cover[:, None]], dim=1), rough, GLIMPSE)
        answer = _by_kind(self.readers, torch.cat([seen.flatten(1), 4 * (2 * rough[:, 2:]).log()], dim=1), kinds)
        centre, side = rough[:, :2] + 0.05 * answer[:, :2] * rough[:, 2:], rough[:, 2:] * (0.1 * answer[:, 2:3]).exp()
        return Objects(torch.cat([centre, side], dim=1), _on_sphere(answer[:, 3:]))

    def paint(self, objects: Objects, kinds: Tensor) -> Tensor:
        """Each object's layer: colour times coverage, and coverage."""
        sprites = 0.1 * _by_kind(self.painters, _on_sphere(objects.looks), kinds)
        return placed(sprites.unflatten(1, (4, self.cells, self.cells)), objects.places, self.size)

    @torch.no_grad()
    def read_floor(self, pictures: Tensor, cover: Tensor) -> Tensor:
        """The mix of the learned floors that best fits the pixels clear of objects and their shadows."""
        margin = self.size // 16
        clear = max_pool2d(cover.amax(1, keepdim=True), 2 * margin + 1, 1, margin) < 0.2
        floors = self._floors
        products = sum(plane[:, None] * plane for plane in floors.chunk(3, dim=1))  # of each two floors, by pixel
        gram = torch.einsum("bp,ijp->bij", clear.flatten(1).float(), products)
        wanted = ((pictures - GREY) * clear).flatten(1) @ floors.T
        return torch.linalg.solve(gram + 1e-2 * torch.eye(CHANNELS, device=gram.device), wanted)

    @property
    def _floors(self) -> Tensor:
        return FLOOR_UNIT * rms_norm(self.floors, self.floors.shape[1:])

    def paint_floor(self, mix: Tensor) -> Tensor:
        return GREY + (mix @ self._floors).unflatten(1, (3, self.size, self.size))


def to_units(places: Tensor) -> Tensor:
    return torch.cat([places[..., :2] - 0.5, (2 * places[..., 2:]).log()], dim=-1) * places.new_tensor(UNITS)


def _from_units(units: Tensor) -> Tensor:
    scaled = units / units.new_tensor(UNITS)
    return torch.cat([scaled[..., :2] + 0.5, scaled[..., 2:].clamp(-3, 3).exp() / 2], dim=-1)


def _on_sphere(looks: Tensor) -> Tensor:
    return math.sqrt(LOOK) * normalize(looks, dim=-1)


def _extent(cover: Tensor) -> Tensor:
    """A place that holds all of what is covered, from its moments."""
    size = cover.shape[-1]
    ticks = (torch.arange(size, device=cover.device) + 0.5) / size
    profiles = normalize(torch.stack([cover.sum(1), cover.sum(2)], dim=1) + 1e-9, p=1, dim=2)
    centre = profiles @ ticks
    variance = (profiles * (ticks - centre[..., None]) ** 2).sum((1, 2))
    return torch.cat([centre, REACH * (variance[:, None] + 1e-5).sqrt()], dim=1)


def _perceptron(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(
        nn.Linear(inputs, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, HIDDEN), nn.SiLU(), nn.Linear(HIDDEN, outputs)
    )


def _by_kind(networks: nn.ModuleList, inputs: Tensor, kinds: Tensor) -> Tensor:
    """Each row through its own kind's network."""
    outputs = torch.cat([network(inputs[kinds == kind]) for kind, network in enumerate(networks)])
    return outputs[kinds.argsort(stable=True).argsort()]
