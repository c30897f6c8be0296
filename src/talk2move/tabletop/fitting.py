"""Reads an object's pose, place and size from pixels, by drawing it again until the drawing matches.

Every pose is compared coarsely at the place and size that the object's colour suggests. The best few are
drawn at full size and refined by Gauss-Newton steps. What the best drawing leaves unexplained, and how much of its
detail the picture has, expose a blob or a smear.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np

from talk2move.imaging.regions import Box, Mask
from talk2move.tabletop.colours import Picture, chroma, grown, strongest
from talk2move.tabletop.rendering import CPU
from talk2move.tabletop.shapes import KINDS, Pose, all_poses
from talk2move.tabletop.tracing import RAYS_PER_LENGTH, trace

THUMBNAIL = 12  # pixels a side, for the coarse comparison
SPREAD = 6.0  # a thumbnail's width, in root mean square radii of the object's colour
SHORTLIST = 6
DOUBT = 2.0  # times the best coarse error, past which a pose is not tried
SHORTEST = 2.0  # pixels
_IDENTITY = np.eye(3, dtype=np.float32)
_DAMPING = 1e-3 * _IDENTITY


class Fit(NamedTuple):
    pose: Pose
    length: float  # in pixels
    sprite: Picture  # the drawing at the picture's size: colour times coverage, and coverage
    misfit: float  # energy of the edges that the drawing gets wrong, over that of its own edges
    detail: float  # how much of the drawing's parts and shading the picture has: 1 for all, 0 for a flat colour
    cut_off: float  # the share of the drawing that lies outside the picture


class _Moments(NamedTuple):
    x: float
    y: float
    radius: float


class _Bank(NamedTuple):
    sprites: Picture  # (poses, side, side, 4), RAYS_PER_LENGTH pixels to a length
    moments: list[_Moments]
    thumbnails: Picture  # a row each
    products: Picture  # of each two of a thumbnail's channels, summed over its pixels
    masses: Picture  # of their colours, summed


class _Drawing(NamedTuple):
    pose: int
    x: float  # of its centre in a window
    y: float
    length: float
    sprite: Picture
    lifted: Picture  # what it adds to the floor where it is visible
    error: Picture


def fit(kind: str, lifted: Picture, floor: Picture, weights: Picture, visible: Mask) -> Fit:
    """Fit a kind to the pixels that `weights` gives it. `lifted` is the picture less the empty floor.

    Other objects hide what is not `visible`.
    """
    bank, seen = _bank(kind), _moments(weights)
    shown = cv2.cvtColor(visible.astype(np.float32), cv2.COLOR_GRAY2RGB)
    lifted = lifted * shown
    errors = _coarse_errors(bank, _thumbnail(lifted, seen), np.array(cv2.mean(floor[:1])[:3], np.float32))
    best = np.argsort(errors)[:SHORTLIST]
    shortlist = best[errors[best] <= DOUBT * errors[best[0]]].tolist()

    reach = max(3 * seen.radius + 1, 4)
    box = Box(seen.x, seen.y, seen.x + 1, seen.y + 1).grown(reach).within(lifted.shape)
    part = box.slices
    window = _Window(kind, lifted[part].copy(), floor[part].copy(), shown[part].copy())
    middle, attempts = (bank.sprites.shape[1] - 1) / 2, []
    for pose in shortlist:
        own = bank.moments[pose]
        zoom = seen.radius / own.radius
        x, y = seen.x - box.x0 + (middle - own.x) * zoom, seen.y - box.y0 + (middle - own.y) * zoom
        attempts.append(window.refined(window.draw(pose, x, y, zoom * RAYS_PER_LENGTH)))
    drawing = window.refined(min(attempts, key=lambda attempt: cv2.norm(attempt.error)))

    sprite = np.zeros((*lifted.shape[:2], 4), np.float32)
    sprite[part] = drawing.sprite
    whole = float(bank.masses[drawing.pose]) * (drawing.length / RAYS_PER_LENGTH) ** 2
    cut_off = max(1 - sum(cv2.sumElems(drawing.sprite)[:3]) / whole, 0)
    return Fit(all_poses()[drawing.pose], drawing.length, sprite, _misfit(drawing), window.detail(drawing), cut_off)


class _Window(NamedTuple):
    """The part of a picture round one object."""

    kind: str
    lifted: Picture  # the picture less the empty floor
    floor: Picture
    visible: Picture

    def draw(self, pose: int, x: float, y: float, length: float) -> _Drawing:
        length = max(length, SHORTEST)
        zoom = length / RAYS_PER_LENGTH
        whole = _blurred(self.kind, pose, round(2 / zoom) / 2)
        middle = (len(whole) - 1) / 2
        matrix = np.array([[zoom, 0, x - zoom * middle], [0, zoom, y - zoom * middle]])
        sprite = cv2.warpAffine(whole, matrix, self.floor.shape[1::-1])
        colour, cover = cv2.cvtColor(sprite, cv2.COLOR_RGBA2RGB), cv2.cvtColor(sprite[..., 3], cv2.COLOR_GRAY2RGB)
        lifted = (colour - cover * self.floor) * self.visible
        return _Drawing(pose, x, y, length, sprite, lifted, self.lifted - lifted)

    def refined(self, drawing: _Drawing) -> _Drawing:
        """After one Gauss-Newton step in place and length."""
        pose, x, y, length, _, lifted, error = drawing
        dx, dy = (cv2.Sobel(lifted, -1, *order, ksize=1, scale=-0.5) for order in ((1, 0), (0, 1)))
        rows, columns = _grid(*lifted.shape)
        slopes = np.array([dx, dy, (dx * (columns - x) + dy * (rows - y)) / length]).reshape(3, -1)
        # Central differences understate sharp edges, so a whole step would overshoot.
        _, step = cv2.solve(1.4 * slopes @ slopes.T + _DAMPING, slopes @ error.reshape(-1, 1))
        across, down, longer = (min(max(change, -1.5), 1.5) for change in step.ravel().tolist())
        return self.draw(pose, x + across, y + down, length + longer)

    def detail(self, drawing: _Drawing) -> float:
        """The picture's least-squares slope on what sets the drawing apart from its outline in one colour."""
        *colour, cover = cv2.sumElems(drawing.sprite)
        mean = np.array(colour, np.float32) / max(cover, 1e-6)
        inner = (drawing.sprite[..., :3] - drawing.sprite[..., 3:] * mean) * self.visible
        return 1 + float(np.vdot(drawing.error, inner)) / max(float(np.vdot(inner, inner)), 1e-6)


def _coarse_errors(bank: _Bank, thumbnail: Picture, floor: Picture) -> Picture:
    """Each pose's squared error over a floor of this colour, expanded so that no pose need be drawn on it."""
    seen = np.concatenate([thumbnail, -thumbnail @ floor[:, None]], axis=2).ravel()
    mix = np.concatenate([_IDENTITY, -floor[None]])
    return np.maximum(
        bank.products @ (mix @ mix.T).ravel() - 2 * (bank.thumbnails @ seen) + np.vdot(thumbnail, thumbnail), 0
    )


def _misfit(drawing: _Drawing) -> float:
    near = grown(strongest(abs(drawing.lifted)) > 0.05)
    return _edge_energy(drawing.error * near[..., None]) / max(_edge_energy(drawing.lifted), 1e-6)


def _edge_energy(picture: Picture) -> float:
    down, across = picture[1:] - picture[:-1], picture[:, 1:] - picture[:, :-1]
    return float(np.vdot(down, down) + np.vdot(across, across))


@cache
def _grid(*shape: int) -> Picture:
    """Each value's row, and its column."""
    return np.indices(shape, np.float32)[:2].copy()


def _moments(weights: Picture) -> _Moments:
    moments = cv2.moments(weights)
    mass = moments["m00"]
    radius = math.sqrt((moments["mu20"] + moments["mu02"]) / mass)
    return _Moments(moments["m10"] / mass, moments["m01"] / mass, max(radius, 0.5))


def _thumbnail(picture: Picture, moments: _Moments) -> Picture:
    zoom, middle = 3 * THUMBNAIL / (SPREAD * moments.radius), (3 * THUMBNAIL - 1) / 2
    matrix = np.array([[zoom, 0, middle - zoom * moments.x], [0, zoom, middle - zoom * moments.y]])
    large = cv2.warpAffine(picture, matrix, (3 * THUMBNAIL, 3 * THUMBNAIL))
    return cv2.resize(large, (THUMBNAIL, THUMBNAIL), interpolation=cv2.INTER_AREA)


@cache
def _bank(kind: str) -> _Bank:
    poses = all_poses()
    batches = [trace(kind, poses[start : start + 2], CPU) for start in range(0, len(poses), 2)]
    sprites = np.concatenate([batch[:, :4].permute(0, 2, 3, 1).contiguous().numpy() for batch in batches])
    moments = [_moments(chroma(sprite[..., :3])[..., KINDS.index(kind)].copy()) for sprite in sprites]
    thumbnails = np.stack(list(map(_thumbnail, sprites, moments)))
    products = np.einsum("pyxi,pyxj->pij", thumbnails, thumbnails).reshape(len(poses), -1)
    masses = sprites[..., :3].sum(axis=(1, 2, 3))
    return _Bank(sprites, moments, thumbnails.reshape(len(poses), -1), products, masses)


@lru_cache(maxsize=512)
def _blurred(kind: str, pose: int, width: float) -> Picture:
    """A sprite averaged over squares this wide, so that sampling it gives what a coarser camera sees."""
    half = math.ceil(width / 2)
    taps = np.clip(width / 2 + 0.5 - abs(np.arange(-half, half + 1)), 0, 1)
    return cv2.sepFilter2D(_bank(kind).sprites[pose], -1, taps / taps.sum(), taps / taps.sum())
