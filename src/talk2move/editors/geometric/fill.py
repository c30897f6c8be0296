"""Filling a hole with its surroundings.

PatchMatch lays out the structure on a small copy, where it is fast and sees far. Its result is soft, so each patch
then takes the fine detail of the most similar real patch, at the photo's own resolution.
"""

import cv2
import numpy as np
import patchmatch
from numpy.typing import NDArray

from talk2move.imaging.masks import grown, parts, reduced_size, resized, spread
from talk2move.imaging.regions import Box, Mask, Pixels

LAYOUT_SIDE = 150  # square root of the number of pixels that PatchMatch works on
PATCH = 10  # of those pixels; patches of detail overlap by half
_SEAM = 16  # levels of 255


def context_of(hole: Box) -> float:
    """How far round a hole its filling may be taken from."""
    return max(0.45 * hole.area**0.5, 20)


def fill_hole(pixels: Pixels, hole: Mask, avoid: Mask, seed: int) -> Pixels:
    """A copy with `hole` filled, taking nothing from `avoid`."""
    size = reduced_size(hole.shape, LAYOUT_SIDE)
    small = resized(pixels, size)
    unknown, avoided = (resized(mask.view(np.uint8) * np.uint8(255), size) > 0 for mask in (hole, avoid))
    avoided = _clutter(avoided & ~unknown, unknown)
    membrane = spread(small.astype(np.float32), ~unknown)
    layout = _bytes(membrane)
    sources = _patch_corners(~(unknown | avoided))
    if len(sources):
        patchmatch.set_random_seed(seed)
        layout[..., :3] = patchmatch.inpaint(layout[..., :3], unknown, global_mask=avoided, patch_size=3)
        layout = _seamless(layout, membrane, unknown)

    soft = cv2.resize(layout, hole.shape[::-1], interpolation=cv2.INTER_CUBIC)
    if len(sources):
        _add_detail(soft, pixels, layout, unknown, sources, np.random.default_rng(seed))
    return cv2.copyTo(soft, hole.view(np.uint8), pixels.copy())


def _clutter(avoided: Mask, unknown: Mask) -> Mask:
    """Without anything that runs round a third of the hole: the object stood in front of that, so it is background."""
    labels, areas = parts(avoided)
    bordering = np.bincount(labels[grown(unknown, 2) & ~unknown], minlength=len(areas))
    return avoided & (bordering < bordering.sum() / 3)[labels]


def _seamless(layout: Pixels, membrane: NDArray[np.float32], unknown: Mask) -> Pixels:
    """Shift the filling's broad colours onto its surroundings', as on a sky that darkens upward.

    `membrane` continues the surroundings smoothly. A large difference from it is real structure, and is left.
    """
    step = cv2.GaussianBlur(spread(membrane - layout, unknown), (0, 0), 1.5)
    nearby = cv2.GaussianBlur((step**2).max(-1), (0, 0), 6)
    slight = np.exp(-((nearby / _SEAM**2) ** 2))
    return _bytes(layout + step * (slight * unknown)[..., None])


def _bytes(values: NDArray[np.float32]) -> Pixels:
    return values.round().clip(0, 255).astype(np.uint8)


def _patch_corners(usable: Mask) -> NDArray[np.intp]:
    """Top left corners (row, column) of the patches that lie wholly in `usable`."""
    kernel = np.ones((PATCH, PATCH), np.uint8)
    whole = cv2.erode(usable.view(np.uint8), kernel, anchor=(0, 0), borderType=cv2.BORDER_CONSTANT, borderValue=0)
    return np.argwhere(whole)


def _add_detail(
    soft: Pixels,
    pixels: Pixels,
    layout: Pixels,
    unknown: Mask,
    sources: NDArray[np.intp],
    random: np.random.Generator,
) -> None:
    """Add to `soft`, in place, what the layout's size lost from the real patches that it resembles."""
    last = np.subtract(unknown.shape, PATCH)
    grid = [np.unique(np.append(np.arange(0, end, PATCH // 2), end)) for end in last]
    targets = np.array([(y, x) for y in grid[0] for x in grid[1] if unknown[y : y + PATCH, x : x + PATCH].any()])
    sources = sources[random.permutation(len(sources))[:6000]]

    patches = np.lib.stride_tricks.sliding_window_view(layout[..., :3], (PATCH, PATCH), axis=(0, 1))
    wanted, offered = (
        patches[at[:, 0], at[:, 1]].reshape(len(at), -1).astype(np.float32) - 128 for at in (targets, sources)
    )
    costs = (wanted**2).sum(1)[:, None] - 2 * wanted @ offered.T + (offered**2).sum(1)
    # A little chance keeps one smooth patch from being stamped all over a plain surface.
    costs = (costs + 4 * wanted.shape[1]) * random.uniform(1, 1.3, costs.shape).astype(np.float32)
    chosen = sources[costs.argmin(1)]

    zoom = np.divide(soft.shape[:2], unknown.shape)
    height, width = (PATCH * zoom).astype(int)
    # Squares of these weights sum to one, so that overlapping noise keeps its strength.
    window = np.outer(*(np.sin(np.pi * (np.arange(n) + 0.5) / n) for n in (height, width)))
    window = np.repeat(window[..., None], soft.shape[2], 2).astype(np.float32)
    # In a large photo, taking fresh memory costs more than the sums, so they cover only the patches.
    corners = (targets * zoom).astype(int)
    first, past = corners.min(0), corners.max(0) + np.array([height, width])
    patched = soft[first[0] : past[0], first[1] : past[1]]
    detail = np.zeros(patched.shape, np.float32)
    for (y, x), (v, u) in zip(corners - first, (chosen * zoom).astype(int), strict=True):
        source = np.s_[v : v + height, u : u + width]
        lost = cv2.subtract(pixels[source], soft[source], dtype=cv2.CV_32F)
        cv2.accumulateProduct(lost, window, detail[y : y + height, x : x + width])
    cv2.add(patched, detail, dst=patched, dtype=cv2.CV_8U)
