"""Pictures and masks of scenes, in batches, at any size and on any device."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

import torch
from torch import Tensor

from talk2move.imaging.regions import Pixels
from talk2move.progress import track
from talk2move.tabletop.floors import patterns
from talk2move.tabletop.scenes import LENGTH, Scene
from talk2move.tabletop.shapes import Pose
from talk2move.tabletop.sprites import FEW, composed, placed
from talk2move.tabletop.tracing import RAYS_PER_LENGTH, SPAN, trace

CPU = torch.device("cpu")


def render(scenes: Sequence[Scene], size: int, device: torch.device = CPU) -> tuple[Tensor, Tensor]:
    """Pictures (scenes, 3, size, size) from 0 to 1, and each thing's coverage (scenes, things, size, size)."""
    pattern, colour, contrast = (
        torch.tensor(values, device=device) for values in zip(*(scene.floor for scene in scenes), strict=True)
    )
    waves = torch.as_tensor(patterns(size), device=device)[pattern] * contrast[:, None, None]
    fine, where = math.ceil(size / RAYS_PER_LENGTH), places(scenes).to(device)
    sprites = [_sprite(thing.kind, thing.pose, fine, device) for scene in scenes for thing in scene.things]
    at_once = FEW if device.type == "cpu" else len(sprites)
    parts = zip(range(0, len(sprites), at_once), where.flatten(0, 1).split(at_once), strict=True)
    layers = torch.cat([placed(torch.stack(sprites[at : at + at_once]), some, size) for at, some in parts])
    layers = layers.unflatten(0, where.shape[:2])
    return composed(colour[:, :, None, None] + waves[:, None], layers, where), layers[:, :, 4]


def render_batches(scenes: Sequence[Scene], size: int, device: torch.device) -> Iterator[tuple[Tensor, Tensor]]:
    """`render` for many scenes, a part at a time."""
    count = 64 if device.type == "cpu" else 1024
    for first in track(range(0, len(scenes), count), "Rendering"):
        yield render(scenes[first : first + count], size, device)


def render_pixels(scenes: Sequence[Scene], size: int) -> list[Pixels]:
    return to_pixels(render(scenes, size)[0])


def to_bytes(values: Tensor) -> Tensor:
    return (values * 255).round().byte()


def to_pixels(pictures: Tensor) -> list[Pixels]:
    return list(to_bytes(pictures).permute(0, 2, 3, 1).contiguous().cpu().numpy())


def places(scenes: Sequence[Scene]) -> Tensor:
    """Where each thing's sprite is drawn: (scenes, things, 3)."""
    return torch.tensor([[(*thing.centre, SPAN * LENGTH * thing.size) for thing in scene.things] for scene in scenes])


@lru_cache(maxsize=512)
def _sprite(kind: str, pose: Pose, fine: int, device: torch.device) -> Tensor:
    return trace(kind, [pose], device, fine)[0]
