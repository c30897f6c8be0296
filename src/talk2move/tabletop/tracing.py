"""A ray tracer for one object in many poses, seen in perspective, with the shadow that it casts."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from talk2move.tabletop.shapes import CAMERA, SHAPES, Part, Pose

DISTANCE = 4.0  # from the camera to the object, in object lengths
SUN = (-0.35, -0.25, 0.9)
AMBIENT = 0.7
SHADOW = 0.25  # the share of the floor's light that a shadow takes
RAYS_PER_LENGTH = 64
SPAN = 100 / RAYS_PER_LENGTH  # lengths a side of a sprite, which holds an object and its shadow


def trace(kind: str, poses: Sequence[Pose], device: torch.device, fine: int = 1) -> Tensor:
    """Sprites (poses, 5, side, side), with `fine` times RAYS_PER_LENGTH pixels to a length.

    The channels are colour times coverage (3), the coverage of object and shadow, and the object's alone.
    """
    parts, side = SHAPES[kind], round(SPAN * RAYS_PER_LENGTH) * fine
    across = ((torch.arange(side, device=device) + 0.5) / side - 0.5) * SPAN
    down, right = torch.meshgrid(across, across, indexing="ij")
    camera = torch.tensor(CAMERA, dtype=torch.float32, device=device)
    turns = torch.tensor(np.stack([pose.matrix for pose in poses]), dtype=torch.float32, device=device)

    # Everything below is in each pose's own axes, as (poses, 3, rays).
    inward = turns.mT
    rays = inward @ camera.T @ torch.stack([right, -down, torch.full_like(down, -DISTANCE)]).flatten(1)
    eye = inward @ (DISTANCE * camera[2, :, None])
    sun = inward @ normalize(torch.tensor(SUN, device=device), dim=0)[:, None]
    up = inward[:, :, 2:]
    floor = torch.stack([_lowest(part, up) for part in parts]).amin(0)
    ground = eye + rays * (floor - _dot(eye, up)) / _dot(rays, up)

    nearest = torch.full_like(rays[:, :1], torch.inf)
    colour, shaded = torch.zeros_like(rays), torch.zeros_like(nearest, dtype=torch.bool)
    for part in parts:
        depth = _hit(part, eye, rays)
        light = AMBIENT + (1 - AMBIENT) * _dot(_normal(part, eye + rays * depth), sun).clamp(min=0)
        colour = torch.where(depth < nearest, _column(part.colour, rays) * light, colour)
        nearest = torch.minimum(nearest, depth)
        shaded |= _hit(part, ground, sun) < torch.inf
    solid = (nearest < torch.inf).float()
    sprites = torch.cat([colour, torch.maximum(solid, SHADOW * shaded), solid], dim=1)
    return sprites.unflatten(2, down.shape)


def _column(values: Sequence[float], like: Tensor) -> Tensor:
    return like.new_tensor(values)[:, None]


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)


def _lowest(part: Part, up: Tensor) -> Tensor:
    extent = _column(part.half, up) * up.abs()
    reach = _dot(extent, extent).sqrt() if part.round else extent.sum(1, keepdim=True)
    return _dot(_column(part.centre, up), up) - reach


def _hit(part: Part, origins: Tensor, rays: Tensor) -> Tensor:
    """How far along each ray the part begins; infinite where the ray misses it."""
    half = _column(part.half, rays)
    origins, rays = (origins - _column(part.centre, rays)) / half, rays / half
    if part.round:
        a, b = _dot(rays, rays), _dot(origins, rays)
        gap = b * b - a * (_dot(origins, origins) - 1)
        return torch.where(gap > 0, (-b - gap.abs().sqrt()) / a, torch.inf)
    near, far = (-1 - origins) / rays, (1 - origins) / rays
    enter = torch.minimum(near, far).amax(1, keepdim=True)
    return torch.where(enter < torch.maximum(near, far).amin(1, keepdim=True), enter, torch.inf)


def _normal(part: Part, points: Tensor) -> Tensor:
    half = _column(part.half, points)
    local = (points - _column(part.centre, points)) / half
    if part.round:
        outward = local / half
        return outward * _dot(outward, outward).rsqrt()
    return local.sign() * (local.abs() == local.abs().amax(1, keepdim=True))
