"""SAM 2.1: the outline of what a box or a point picks out.

The model is shown a crop round the object at under half its native size. That is several times faster than the whole
photo at full size, and the object still gets more pixels.
"""

import zlib
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from talk2move.imaging.masks import grown, guided, resized, tidy
from talk2move.imaging.regions import Box, Mask, Pixels
from talk2move.perception.graphs import Forward, Graph
from talk2move.perception.weights import blank_input, from_pretrained, load_pretrained, model_input

SAM = "facebook/sam2.1-hiera-tiny"

SIDE = 448  # a whole number of the encoder's attention windows, so that it pads none
CONTEXT = 0.3  # margin of the crop, as a share of the box's longer side
_FINEST = 1024  # outlines follow the photo's edges at up to this size
_INSIDE, _CORNERS = 1, (2, 3)  # the model's labels for points

Logits = NDArray[np.float32]
Features = tuple[torch.Tensor, ...]
Prompt = tuple[torch.Tensor, torch.Tensor]  # points (1, prompts, points, 2) and their labels


class Segmenter:
    def __init__(self, device: torch.device, model_id: str = SAM) -> None:
        self.device, self.model_id = device, model_id
        self._latest: tuple[int, Features] | None = None
        self.encoder = Graph("outline-encoder", model_id, device, self._build_encoder)
        self.best = Graph("best-outline", model_id, device, lambda: self._build_decoder(several=False))
        self.several = Graph("several-outlines", model_id, device, lambda: self._build_decoder(several=True))

    @cached_property
    def model(self) -> Any:
        from transformers import Sam2Config, Sam2Model

        config = from_pretrained(Sam2Config, self.model_id)
        config.prompt_encoder_config.image_size = SIDE
        config.vision_config.backbone_feature_sizes = [[SIDE // stride] * 2 for stride in (4, 8, 16)]
        return load_pretrained(Sam2Model, self.model_id, self.device, config=config)

    def _build_encoder(self) -> tuple[Forward, tuple[torch.Tensor]]:
        model = self.model
        return lambda image: tuple(model.get_image_embeddings(image)), (blank_input((SIDE, SIDE), model),)

    def _build_decoder(self, several: bool) -> tuple[Forward, tuple[torch.Tensor, ...]]:
        model = self.model

        def forward(points: torch.Tensor, labels: torch.Tensor, *features: torch.Tensor) -> tuple[torch.Tensor, ...]:
            prompts = {"input_points": points, "input_labels": labels}
            output = model(image_embeddings=list(features), multimask_output=several, **prompts)
            return output.pred_masks[0].float(), output.iou_scores[0].float()

        width, sizes = model.config.mask_decoder_config.hidden_size, model.backbone_feature_sizes
        features = [torch.zeros(1, width // part, *size) for part, size in zip((8, 4, 1), sizes, strict=True)]
        box = Box(0, 0, SIDE, SIDE)
        return forward, (*_box_prompt([box, box], box), *(one.to(model.dtype) for one in features))

    def window(self, box: Box, shape: tuple[int, ...]) -> Box:
        return box.grown(max(CONTEXT * max(box.width, box.height), 8)).within(shape)

    def outline(self, pixels: Pixels, box: Box) -> Mask:
        """The whole object in a box; empty if there is none.

        A part left behind spoils an edit more than a sliver of background taken along. So the outline joins all
        of the model's good readings of the box, and closes the narrow gaps that it is unsure about.
        """
        window = self.window(box, pixels.shape)
        features, prompt = self._encode(pixels[window.slices]), _box_prompt([box], window)
        (single,), _ = _decode(self.best, prompt, features)
        (options,), (quality,) = _decode(self.several, prompt, features)
        logits = np.max([*single, *options[quality >= 0.8 * quality.max()]], axis=0)
        gaps = grown(grown(logits > 0, 4), -4) & (logits > -0.7) & (logits <= 0)
        return _full_mask(pixels, window, np.where(gaps, logits + 0.7, logits), refine=True)

    def outline_all(self, pixels: Pixels, boxes: Sequence[Box], window: Box) -> list[Mask]:
        """Rougher outlines of several objects, as far as they lie in `window`, from one pass of the encoder."""
        if not boxes:
            return []
        features = self._encode(pixels[window.slices])
        logits, _ = _decode(self.best, _box_prompt(boxes, window), features)
        return [_full_mask(pixels, window, one) for (one,) in logits]

    def outline_at(self, pixels: Pixels, point: tuple[float, float]) -> Mask:
        """The whole object under a point, rather than a part of it or the scenery round it."""
        window = Box(0, 0, pixels.shape[1], pixels.shape[0])
        place = [point[0] / window.width * SIDE, point[1] / window.height * SIDE]
        prompt = torch.tensor([[[place]]], dtype=torch.float32), torch.tensor([[[_INSIDE]]])
        options, quality = _decode(self.several, prompt, self._encode(pixels))
        areas = (options[0] > 0).mean((1, 2))
        plausible = (areas > 0) & (areas < 0.6)
        trusted = plausible & (quality[0] >= 0.8 * quality[0][plausible].max(initial=0))
        rough = _full_mask(pixels, window, options[0][np.argmax(areas * trusted)])
        return self.outline(pixels, Box.around(rough)) if rough.any() else rough

    def _encode(self, crop: Pixels) -> Features:
        key, latest = zlib.crc32(np.ascontiguousarray(crop).data), self._latest
        if latest is None or latest[0] != key:
            latest = self._latest = key, self.encoder(model_input(crop, (SIDE, SIDE), self.encoder))
        return latest[1]


def _decode(decoder: Graph, prompt: Prompt, features: Features) -> tuple[Logits, Logits]:
    """Logits (prompts, options, side, side) and the model's own estimate of each one's quality."""
    logits, quality = decoder(*prompt, *features)
    return logits.cpu().numpy(), quality.cpu().numpy()


def _box_prompt(boxes: Sequence[Box], window: Box) -> Prompt:
    """To the model, a box is two points that are labelled as its corners."""
    corners = (np.array(boxes) - window[:2] * 2) / ([window.width, window.height] * 2)
    points = torch.tensor(corners.clip(0, 1).reshape(1, -1, 2, 2) * SIDE, dtype=torch.float32)
    return points, torch.tensor([[_CORNERS] * len(boxes)])


def _full_mask(pixels: Pixels, window: Box, logits: Logits, refine: bool = False) -> Mask:
    size = int(window.width), int(window.height)
    shrink = min(1, _FINEST / max(size))
    working = max(1, round(size[0] * shrink)), max(1, round(size[1] * shrink))
    chance = 1 / (1 + np.exp(-cv2.resize(logits, working, interpolation=cv2.INTER_CUBIC).clip(-20, 20)))
    if refine:
        guide = resized(pixels[window.slices], working)
        chance = (chance + guided(chance, guide, radius=max(1, max(working) // len(logits)))) / 2
        kept = tidy(chance > 0.5)
        chance = np.where(kept == (chance > 0.5), chance, kept).astype(np.float32)
    mask = np.zeros(pixels.shape[:2], bool)
    mask[window.slices] = resized(chance, size) > 0.5
    return mask
