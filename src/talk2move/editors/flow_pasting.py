"""From a model's small, shifted and tinted picture back to the photo, at its full resolution."""

import cv2
import numpy as np

from talk2move.imaging.alignment import align, changed_pixels, to_shape
from talk2move.imaging.masks import grown, parts
from talk2move.imaging.regions import Mask, Pixels

BACKDROPS = ((255, 255, 255), (128, 128, 128), (0, 0, 0), (0, 177, 64), (255, 0, 255))  # plainest first
CLEAR, SOLID = 12, 40  # levels from the backdrop's colour: nearer is transparent, farther is opaque
SPECK = 0.004  # changes narrower than this share of the picture's side are the model's noise
MARGIN = 0.015  # taken in round a change, for its faint rim and the soft end of a shadow
SMALLEST_ALIGNED = 128  # in a smaller picture each pixel counts, and too few show a shift or a drift
BAND = 256  # rows blended at a time, which bounds the memory for a large photo


class Backdrop:
    """A picture as a model can take it: RGB, with a plain colour behind whatever is transparent.

    Where the model's picture shows that colour it is transparent again, so alpha follows the object.
    """

    def __init__(self, pixels: Pixels) -> None:
        self.pixels, self.flat = pixels, np.ascontiguousarray(pixels[..., :3])
        self.colour: np.ndarray | None = None
        if pixels.shape[2] == 4 and pixels[..., 3].min() == 0:
            stride = max(1, min(pixels.shape[:2]) // 256)
            sample = pixels[::stride, ::stride]
            solid = sample[sample[..., 3] > 127, :3]
            self.colour = np.array(min(BACKDROPS, key=lambda colour: _confusable(solid, colour)), np.uint8)
            alpha = pixels[..., 3] / np.float32(255)
            self.flat = cv2.blendLinear(self.flat, np.full_like(self.flat, self.colour), alpha, 1 - alpha)

    def with_alpha(self, rgb: Pixels, where: tuple[slice, slice]) -> Pixels:
        """A part of the model's picture with the channels of the original."""
        if self.colour is None:
            return np.dstack([rgb, self.pixels[where][..., 3:]])
        alpha = np.interp(np.arange(256), (CLEAR, SOLID), (0, 255)).round().astype(np.uint8)
        return np.dstack([rgb, alpha[_distance(rgb, self.colour)]])


def whole_picture(backdrop: Backdrop, output: Pixels) -> Pixels:
    return backdrop.with_alpha(to_shape(output, backdrop.pixels.shape), np.s_[:, :])


def paste_change(backdrop: Backdrop, output: Pixels) -> tuple[Pixels, float]:
    """The photo with what the model changed, aligned and in the photo's colours, and that change's share."""
    full = backdrop.pixels.shape
    output, valid, changed = _compare(to_shape(backdrop.flat, output.shape), output)
    side = max(changed.shape)
    change = cv2.morphologyEx(changed.astype(np.uint8), cv2.MORPH_OPEN, _disc(round(SPECK * side / 2)))
    result = backdrop.pixels.copy()
    if not change.any():
        return result, 0.0
    margin = max(1, round(MARGIN * side))
    change = cv2.morphologyEx(change, cv2.MORPH_CLOSE, _disc(margin))
    # Fully the model's within half a margin of the change, fading to the photo one margin further out.
    outside = cv2.distanceTransform(1 - change, cv2.DIST_L2, 5)
    weights = (np.clip(1.5 - outside / margin, 0, 1) * 255 * valid).astype(np.uint8)
    weights = cv2.resize(weights, full[1::-1], interpolation=cv2.INTER_LINEAR)
    redrawn = to_shape(output, full)
    left, first, width, height = cv2.boundingRect(weights)
    for top in range(first, first + height, BAND):
        where = np.s_[top : top + BAND, left : left + width]
        result[where] = _blend(result[where], backdrop.with_alpha(redrawn[where], where), weights[where])
    return result, float(change.mean())


def _compare(photo: Pixels, output: Pixels) -> tuple[Pixels, Mask, Mask]:
    """The output in the photo's frame and colours, where it shows anything, and where the two differ."""
    if max(output.shape[:2]) < SMALLEST_ALIGNED:
        return output, np.ones(output.shape[:2], bool), _patches(_distance(output, photo))
    aligned = align(photo, output)
    return aligned.pixels, aligned.valid, changed_pixels(photo, aligned.pixels) & aligned.valid


def _patches(distance: np.ndarray) -> Mask:
    """Visible differences that adjoin a strong one. The others are what an autoencoder leaves on anything."""
    visible = distance > CLEAR
    labels, _ = parts(grown(visible, 1))
    return visible & np.isin(labels, labels[distance > SOLID])


def _blend(old: Pixels, new: Pixels, weights: np.ndarray) -> Pixels:
    """Colour under a transparent pixel means nothing, so it is not mixed in."""
    share = weights[..., None] / np.float32(255)
    mixed = old + share * (new.astype(np.float32) - old)
    if old.shape[2] == 4:
        visible = share * new[..., 3:] / np.maximum(mixed[..., 3:], 1e-6)
        mixed[..., :3] = old[..., :3] + visible * (new[..., :3].astype(np.float32) - old[..., :3])
    return mixed.round().astype(np.uint8)


def _confusable(solid: np.ndarray, colour: tuple[int, ...]) -> int:
    """How many thousandths of the solid pixels would be taken for a backdrop of this colour."""
    return 1000 * int(np.sum(_distance(solid, np.array(colour)) < SOLID)) // max(len(solid), 1)


def _distance(rgb: np.ndarray, colour: np.ndarray) -> np.ndarray:
    return np.abs(rgb.astype(np.int16) - colour).max(axis=-1)


def _disc(radius: int) -> np.ndarray:
    return cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1, 2 * radius + 1))
