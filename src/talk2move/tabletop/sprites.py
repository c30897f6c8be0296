"""Moving square pictures between a frame and grids of their own, by exact areas.

A place is (x, y, side) in frames: where a sprite's middle lies, and how wide it is drawn.
"""

import torch
from torch import Tensor

FEW = 8  # pictures to work on at once on a CPU, so that they stay in its cache


def placed(sprites: Tensor, places: Tensor, size: int) -> Tensor:
    """Sprites (..., channels, cells, cells) drawn at places (..., 3), as (..., channels, size, size)."""
    columns, rows = _overlaps(places, sprites.shape[-1], size)
    return rows @ (sprites.flatten(-3, -2) @ columns[..., 0, :, :].mT).unflatten(-2, sprites.shape[-3:-1])


def glimpsed(pictures: Tensor, places: Tensor, cells: int) -> Tensor:
    """What pictures (..., channels, size, size) show at places (..., 3), as (..., channels, cells, cells)."""
    size = pictures.shape[-1]
    columns, rows = _overlaps(places, cells, size)
    return rows.mT @ pictures @ columns / (places[..., 2, None, None, None] * size / cells) ** 2


def composed(floors: Tensor, layers: Tensor, places: Tensor) -> Tensor:
    """Layers (scenes, things, channels, size, size) of colour times coverage, then coverage, laid over floors.

    Objects overlap only where one stands on another, so the higher is drawn later.
    """
    order = places[..., 1].argsort(dim=1, descending=True)
    for layer in layers[torch.arange(len(layers))[:, None], order].unbind(1):
        floors = layer[:, :3] + (1 - layer[:, 3:4]) * floors
    return floors


def _overlaps(places: Tensor, cells: int, size: int) -> tuple[Tensor, ...]:
    """Across and down, the share of each pixel that each cell covers: (..., 1, size, cells)."""
    ticks = torch.linspace(-0.5, 0.5, cells + 1, device=places.device)
    edges = size * (places[..., :2, None] + places[..., 2:, None] * ticks)
    pixels = torch.arange(size, device=places.device)[:, None]
    return (edges[..., None, :] - pixels).clamp(0, 1).diff().split(1, dim=-3)
