"""What colour alone tells of a rendered scene: its floor, and which pixels belong to which kind of object."""

from functools import lru_cache, reduce
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from talk2move.imaging.regions import Mask, Pixels
from talk2move.tabletop.floors import patterns
from talk2move.tabletop.shapes import HUES, KINDS

Picture = NDArray[np.float32]  # (height, width, channels), from 0 to 1

COLOURED = 0.1  # a floor's chroma is under half of this, and an object's over twice
LEAST_PIXELS = 3  # of an object, in a small picture
SMALL, LARGEST = 32, 64

_NEIGHBOURS = np.ones((3, 3), np.uint8)
_PRIMARIES = np.radians([0, 120, 240])
_HUES = np.radians([HUES[kind] for kind in KINDS])
_ALONG_HUES = np.cos(_PRIMARIES[:, None] - _HUES).astype(np.float32)


class FloorFit(NamedTuple):
    picture: Picture  # the empty floor
    contrast: float
    share: float  # of the pixels that it explains


def judged_size(pixels: Pixels) -> int:
    """A picture larger than any model's output is judged small, where enlarging it did no harm."""
    return len(pixels) if len(pixels) <= LARGEST else SMALL


def shrunk(pixels: Pixels, size: int) -> Pixels:
    return cv2.resize(np.ascontiguousarray(pixels[..., :3]), (size, size), interpolation=cv2.INTER_AREA)


def to_picture(pixels: Pixels) -> Picture:
    return np.divide(pixels, 255, dtype=np.float32)


def strongest(picture: Picture) -> Picture:
    """Each pixel's largest channel; numpy's own `max` is slow over so short an axis."""
    return reduce(cv2.max, cv2.split(picture))


def grown(mask: Mask) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _NEIGHBOURS).view(bool)


def chroma(picture: Picture) -> Picture:
    """How strongly each pixel leans to each kind's hue; linear in colour, and 0 for any grey."""
    return picture @ _ALONG_HUES


def ownership(picture: Picture) -> Picture:
    """A channel for each kind: the chroma of the pixels that are of its hue, and 0 elsewhere."""
    leaning = chroma(picture)
    return leaning * (leaning >= np.maximum(strongest(leaning)[..., None], COLOURED / 2))


def fit_floor(pixels: Pixels) -> FloorFit:
    """The floor that explains most of the grey pixels. Medians leave shadows out of it."""
    return _fit_floor(pixels.tobytes(), pixels.shape)


@lru_cache(maxsize=1)  # a scene is recognised by its floor just before it is studied
def _fit_floor(content: bytes, shape: tuple[int, ...]) -> FloorFit:
    picture = to_picture(np.frombuffer(content, np.uint8).reshape(shape))
    grey = strongest(chroma(picture)).ravel() < COLOURED
    best = FloorFit(np.full_like(picture, 0.5), 0.0, 0.0)
    planes = picture.transpose(2, 0, 1).reshape(3, -1).copy()
    for pattern in patterns(len(picture)).reshape(-1, grey.size):
        high, low = planes.compress(grey & (pattern > 0.99), axis=1), planes.compress(grey & (pattern < -0.99), axis=1)
        if high.size and low.size:
            high, low = _medians(high), _medians(low)
            floor = (high + low) / 2 + (high - low) / 2 * pattern
            share = np.count_nonzero(abs(planes - floor).max(axis=0) < 0.02) / grey.size
            if share > best.share:
                best = FloorFit(floor.T.reshape(picture.shape).copy(), float(abs(high - low).mean() / 2), share)
    return best


def _medians(rows: Picture) -> Picture:
    """Of each row, as a column; numpy's own `median` takes five times as long."""
    return np.sort(rows)[:, rows.shape[1] // 2, None]


def kinds_in(pixels: Pixels) -> list[str]:
    """The kinds whose colour a scene shows."""
    counts = (ownership(to_picture(shrunk(pixels, SMALL))) > COLOURED).sum(axis=(0, 1))
    return [kind for kind, count in zip(KINDS, counts, strict=True) if count >= LEAST_PIXELS]


def is_scene(pixels: Pixels) -> bool:
    """Whether a picture is square and shows one of the renderer's floors, with something coloured on it."""
    if pixels.shape[0] != pixels.shape[1] or len(pixels) < SMALL:
        return False
    small = shrunk(pixels, SMALL)
    grey = float((strongest(chroma(to_picture(small))) < COLOURED).mean())
    floor = fit_floor(small)
    return 0.5 < grey < 1 and floor.contrast > 0.02 and floor.share > 0.75 * grey
