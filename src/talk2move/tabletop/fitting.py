"""Reads an object's pose, place and size from pixels, by drawing it again until the drawing matches.

Every pose is compared coarsely at the place and size that the object's colour suggests. The best few are
drawn at full size and refined by Gauss-Newton steps. What the best drawing leaves unexplained exposes a blob
or a smear.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from talk2move.imaging.regions import Box, Mask
from talk2move.tabletop.colours import Picture, chroma, strongest
from talk2move.tabletop.rendering import CPU
from talk2move.tabletop.shapes import KINDS, Pose, all_poses
from talk2move.tabletop.tracing import RAYS_PER_LENGTH, trace

THUMBNAIL = 12  # pixels a side, for the coarse comparison
SPREAD = 6.0  # a thumbnail's width, in root mean square radii of the object's colour
SHORTLIST = 6
DOUBT = 2.0  # times the best coarse error, past which a pose is not tried
SHORTEST = 2.0  # pixels


class Fit(NamedTuple):
    pose: Pose
    length: float  # in pixels
    sprite: Picture  # the drawing at the picture's size: colour times coverage, and coverage
    misfit: float  # energy of the edges that the drawing gets wrong, over that of its own edges
    cut_off: float  # the share of the drawing that lies outside the picture


class _Moments(NamedTuple):
    x: float
    y: float
    radius: float


class _Bank(NamedTuple):
    sprites: Picture  # (poses, side, side, 4), RAYS_PER_LENGTH pixels to a length
    moments: list[_Moments]
    thumbnails: Picture
    masses: Picture  # of their colours, summed


def fit(kind: str, picture: Picture, floor: Picture, weights: Picture, visible: Mask) -> Fit:
    """Fit a kind to the pixels that `weights` gives it. Other objects hide what is not `visible`."""
    bank, seen = _bank(kind), _moments(weights)
    lifted = (picture - floor) * visible[..., None]
    errors = np.square(_expected(kind, *floor[0].mean(axis=0).tolist()) - _thumbnail(lifted, seen).ravel()).sum(axis=1)
    shortlist = [pose for pose in np.argsort(errors)[:SHORTLIST].tolist() if errors[pose] <= DOUBT * errors.min()]

    reach = max(3 * seen.radius + 1, 4)
    box = Box(seen.x, seen.y, seen.x + 1, seen.y + 1).grown(reach).within(picture.shape)
    window = _Window(kind, lifted[box.slices], floor[box.slices], visible[box.slices][..., None])
    middle, attempts = (bank.sprites.shape[1] - 1) / 2, []
    for pose in shortlist:
        own = bank.moments[pose]
        zoom = seen.radius / own.radius
        x, y = seen.x - box.x0 + (middle - own.x) * zoom, seen.y - box.y0 + (middle - own.y) * zoom
        attempts.append(window.refine(pose, np.array([x, y, zoom * RAYS_PER_LENGTH])))
    _, pose, place = min(attempts, key=lambda attempt: attempt[0])
    _, pose, place = window.refine(pose, place)

    sprite = np.zeros((*picture.shape[:2], 4), np.float32)
    sprite[box.slices] = window.draw(pose, place)
    whole = bank.masses[pose] * (place[2] / RAYS_PER_LENGTH) ** 2
    cut_off = max(1 - float(sprite[..., :3].sum() / whole), 0)
    return Fit(all_poses()[pose], float(place[2]), sprite, window.misfit(pose, place), cut_off)


class _Window(NamedTuple):
    """The part of a picture round one object. A place is the x and y of its centre, and its length."""

    kind: str
    lifted: Picture  # the picture less the empty floor
    floor: Picture
    visible: Mask

    def draw(self, pose: int, place: NDArray[np.float64]) -> Picture:
        x, y, length = place
        zoom = length / RAYS_PER_LENGTH
        sprite = _blurred(self.kind, pose, round(2 / zoom) / 2)
        middle = (len(sprite) - 1) / 2
        matrix = np.array([[zoom, 0, x - zoom * middle], [0, zoom, y - zoom * middle]])
        return cv2.warpAffine(sprite, matrix, self.floor.shape[1::-1])

    def predict(self, pose: int, place: NDArray[np.float64]) -> Picture:
        sprite = self.draw(pose, place)
        return (sprite[..., :3] - sprite[..., 3:] * self.floor) * self.visible

    def refine(self, pose: int, place: NDArray[np.float64]) -> tuple[float, int, NDArray[np.float64]]:
        """One Gauss-Newton step, and the squared error that it should leave."""
        place = np.maximum(place, [-np.inf, -np.inf, SHORTEST])
        drawn = self.predict(pose, place)
        rows, columns = np.indices(drawn.shape[:2], np.float32)
        dx, dy = (cv2.Sobel(drawn, -1, *order, ksize=1, scale=-0.5) for order in ((1, 0), (0, 1)))
        growth = (dx * (columns - place[0])[..., None] + dy * (rows - place[1])[..., None]) / place[2]
        slopes, error = np.stack([dx, dy, growth]).reshape(3, -1), (self.lifted - drawn).ravel()
        # Central differences understate sharp edges, so a whole step would overshoot.
        step = np.linalg.solve(1.4 * slopes @ slopes.T + 1e-3 * np.eye(3), slopes @ error).clip(-1.5, 1.5)
        place = np.maximum(place + step, [-np.inf, -np.inf, SHORTEST])
        return float(np.square(self.lifted - self.predict(pose, place)).sum()), pose, place

    def misfit(self, pose: int, place: NDArray[np.float64]) -> float:
        drawn = self.predict(pose, place)
        near = cv2.dilate((strongest(abs(drawn)) > 0.05).astype(np.uint8), np.ones((3, 3), np.uint8))
        return _edge_energy((self.lifted - drawn) * near[..., None]) / max(_edge_energy(drawn), 1e-6)


def _edge_energy(picture: Picture) -> float:
    return float(np.square(picture[1:] - picture[:-1]).sum() + np.square(picture[:, 1:] - picture[:, :-1]).sum())


def _moments(weights: Picture) -> _Moments:
    moments = cv2.moments(weights)
    mass = moments["m00"]
    radius = np.sqrt((moments["mu20"] + moments["mu02"]) / mass)
    return _Moments(moments["m10"] / mass, moments["m01"] / mass, max(float(radius), 0.5))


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
    return _Bank(sprites, moments, thumbnails, masses=sprites[..., :3].sum(axis=(1, 2, 3)))


@lru_cache(maxsize=len(KINDS))
def _expected(kind: str, *floor: float) -> Picture:
    """Each pose's thumbnail over a floor of this colour, less that floor, as a row."""
    thumbnails = _bank(kind).thumbnails
    return (thumbnails[..., :3] - thumbnails[..., 3:] * np.array(floor, np.float32)).reshape(len(thumbnails), -1)


@lru_cache(maxsize=512)
def _blurred(kind: str, pose: int, width: float) -> Picture:
    """A sprite averaged over squares this wide, so that sampling it gives what a coarser camera sees."""
    half = int(np.ceil(width / 2))
    taps = np.clip(width / 2 + 0.5 - abs(np.arange(-half, half + 1)), 0, 1)
    return cv2.sepFilter2D(_bank(kind).sprites[pose], -1, taps / taps.sum(), taps / taps.sum())
