"""Lifting an object, with its shadow, out of a photo."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from talk2move.editors.geometric import shadow
from talk2move.editors.geometric.fill import context_of, fill_hole
from talk2move.imaging.masks import distance_from, grown, reduced_size, resized, spread
from talk2move.imaging.regions import Box, Mask, Pixels

Plane = NDArray[np.uint8]  # (height, width), where 255 is all

_WORKING_SIDE = 700  # mattes and shadows are worked out at no more than this
_SHADOW_SIDE = 220


@dataclass(frozen=True, eq=False)
class Cutout:
    """The lifted object. Each array covers `window` of the photo."""

    window: Box
    pixels: Pixels  # at the edge, free of the old background's colour
    matte: Plane
    shade: Plane  # how much light its shadow takes away


def lift(canvas: Pixels, shape: Mask, others: Mask, with_shadow: bool, seed: int) -> Cutout:
    """Take `shape` out of `canvas`, in place. The hole takes nothing from `others`."""
    box = Box.around(shape)
    window = box.grown(shadow.reach(box) + context_of(box)).within(canvas.shape)
    crop, full = canvas[window.slices], (int(window.width), int(window.height))
    size = reduced_size(crop.shape, _WORKING_SIDE)
    small, inside, beside = (
        resized(crop, size).copy(),
        _at(shape[window.slices], size),
        resized(others[window.slices], size),
    )

    # Blur, sharpening and compression carry an object's colour a little past its outline.
    rim = float(np.clip(0.028 * inside.sum() ** 0.5 + 2, 3, 10))
    shaded = np.zeros_like(inside)
    if with_shadow:
        coarse = reduced_size(inside.shape, _SHADOW_SIDE)
        found = shadow.find_shadow(resized(small, coarse), _at(inside, coarse), resized(beside, coarse))
        shaded = resized(found, size)
    # 1 wherever the filling shows, falling to 0 over the last pixels of the hole.
    margin = np.where(beside, 1, rim)  # Filling cannot repair a neighbour, so little is taken from one.
    depth = np.maximum(margin - distance_from(inside), np.where(beside, -np.inf, 1.5 * rim - distance_from(shaded)))
    cover = _plane(((depth + 2) / 2).clip(0, 1))

    with ThreadPoolExecutor(1) as other_core:  # PatchMatch uses only one.
        filling = other_core.submit(_filled, crop, resized(cover, full), others[window.slices], seed)
        matte, cleaned = _matte(small, inside)
        pixels = blend(crop, resized(cleaned, full), resized(_plane(matte < 0.98), full))
    near, filled = filling.result()
    crop[near.slices] = filled

    if with_shadow:
        shaded = shaded | shadow.contact(inside, rim)
    shade = _shade(small, resized(crop, size), inside, shaded, rim)
    return Cutout(window, pixels, resized(_plane(matte), full), resized(_plane(shade), full))


def blend(under: Pixels, over: Pixels, share: Plane) -> Pixels:
    """`over` where `share` is 255 and exactly `under` where it is 0. Clear pixels lend no colour."""
    mixed = cv2.copyTo(over, share, under.copy())
    edge = np.divmod(np.flatnonzero((share > 0) & (share < 255)), share.shape[1])
    below, above, top = under[edge], over[edge], share[edge][:, None] / np.float32(255)
    weights = np.repeat(top, under.shape[2], 1)
    if under.shape[2] == 4:
        weights[:, :3] = (top * above[:, 3:] + 0.01 * top) / (top * above[:, 3:] + (1 - top) * below[:, 3:] + 0.01)
    mixed[edge] = (below * (1 - weights) + above * weights).round()
    return mixed


def _filled(crop: Pixels, cover: Plane, others: Mask, seed: int) -> tuple[Box, Pixels]:
    """The surroundings of the hole, and their pixels once it is filled."""
    hole = Box.around(cover > 0)
    near = hole.grown(context_of(hole)).within(crop.shape)
    pixels, share = crop[near.slices], cover[near.slices]
    return near, blend(pixels, fill_hole(pixels, share > 0, others[near.slices], seed), share)


def _matte(pixels: Pixels, inside: Mask) -> tuple[NDArray[np.float32], Pixels]:
    """Opacity, and the object's colours with the background's share taken out of its edge."""
    colour = pixels.astype(np.float32)
    outline = cv2.GaussianBlur(inside.astype(np.float32), (0, 0), 0.8)
    core = grown(inside, -1.5)
    core |= inside & ~grown(core, 2.5)  # Thin parts have no inside; all of them counts.
    front, back = spread(colour, core), spread(colour, ~grown(inside, 2))

    # Where the two sides differ, a pixel's place between them is its opacity; elsewhere the outline decides.
    contrast = ((front - back) ** 2).sum(-1)
    between = (((colour - back) * (front - back)).sum(-1) / (contrast + 1)).clip(0, 1)
    trust = contrast / (contrast + 40**2)
    matte = (trust * between + (1 - trust) * outline) * (outline * 3).clip(0, 1)
    matte = np.maximum(matte, core * np.minimum(outline * 1.5, 1)).astype(np.float32)

    unmixed = colour + (1 - matte[..., None]) * (front - back)
    cleaned = front + matte[..., None] * (unmixed - front)
    return matte, cleaned.round().clip(0, 255).astype(np.uint8)


def _shade(before: Pixels, after: Pixels, inside: Mask, shaded: Mask, rim: float) -> NDArray[np.float32]:
    """The share of light that the shadow took, continued under the object so that no bright seam shows."""
    if not shaded.any():
        return np.zeros(inside.shape, np.float32)
    old, new = (cv2.GaussianBlur(p[..., :3].astype(np.float32).mean(-1), (0, 0), 0.8) + 4 for p in (before, after))
    region = cv2.GaussianBlur(grown(shaded, 0.7 * rim).astype(np.float32), (0, 0), 0.4 * rim)
    taken = spread((1 - old / new).clip(0, 0.85), ~grown(inside, 1.5))
    return cv2.GaussianBlur(taken * region, (0, 0), 1)


def _at(mask: Mask, size: tuple[int, int]) -> Mask:
    """Resized, and never to nothing."""
    small = resized(mask, size)
    return small if small.any() else resized(mask.astype(np.float32), size) > 0


def _plane(soft: NDArray[np.floating] | Mask) -> Plane:
    return (soft * np.float32(255) + 0.5).astype(np.uint8)
