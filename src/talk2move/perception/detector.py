"""DETR: boxes for COCO's 80 classes."""

import zlib
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.nn.utils.fusion import fuse_conv_bn_weights

from talk2move.imaging.regions import Box, Pixels
from talk2move.perception.graphs import Forward, Graph
from talk2move.perception.instances import Detection
from talk2move.perception.nouns import CLASSES
from talk2move.perception.weights import blank_input, load_pretrained, model_input

DETR = "facebook/detr-resnet-50"

GLANCE, CLOSE_LOOK, PART = 560, 860, 480  # square roots of the number of pixels that the model is shown
SURE = 0.9  # a glance is enough above this
FOUND = 0.35  # least mean score of the two looks
_REMEMBERED = 64


class _Look(NamedTuple):
    scores: NDArray[np.float32]  # (queries, classes)
    boxes: list[Box]


def distinct(detections: Iterable[Detection]) -> list[Detection]:
    """Best first, without those that repeat a better one."""
    kept: list[Detection] = []
    for detection in sorted(detections, key=lambda detection: -detection.score):
        if all(detection.box.iou(other.box) < 0.65 for other in kept):
            kept.append(detection)
    return kept


def _fold_norms(model: torch.nn.Module) -> None:
    """Merge each frozen batch norm into the convolution before it, which saves two passes over every feature map."""
    for parent in list(model.modules()):
        for (_, convolution), (name, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, torch.nn.Conv2d) and hasattr(norm, "running_var"):
                statistics = (getattr(norm, key).float() for key in ("running_mean", "running_var", "weight", "bias"))
                mean, variance, scale, shift = statistics
                fused = fuse_conv_bn_weights(convolution.weight, convolution.bias, mean, variance, 1e-5, scale, shift)
                convolution.weight, convolution.bias = fused
                setattr(parent, name, torch.nn.Identity())


class Detector:
    def __init__(self, device: torch.device, model_id: str = DETR) -> None:
        self.device, self.model_id = device, model_id
        self._looks: dict[tuple[Any, ...], _Look] = {}
        self.graph = Graph("detector", model_id, device, self._build)

    def _build(self) -> tuple[Forward, tuple[torch.Tensor]]:
        """From an image to each query's class scores and its box's centre and size."""
        from transformers import DetrForObjectDetection

        model = load_pretrained(DetrForObjectDetection, self.model_id, self.device)
        _fold_norms(model)
        model.to(memory_format=torch.channels_last)
        columns = [model.config.label2id[name] for name in CLASSES]

        def forward(image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
            output = model(pixel_values=image)
            return output.logits[0].float().softmax(-1)[:, columns], output.pred_boxes[0].float()

        return forward, (blank_input((96, 64), model),)

    def detect(self, pixels: Pixels, least: float = 0.7) -> list[Detection]:
        """Everything that one glance shows."""
        look = self._look(pixels, GLANCE)
        return distinct(
            Detection(box, CLASSES[scores.argmax()], float(scores.max()))
            for scores, box in zip(look.scores, look.boxes, strict=True)
            if scores.max() >= least
        )

    def find(self, pixels: Pixels, classes: Sequence[str]) -> list[Detection]:
        """Objects of these classes. When a glance leaves doubt, a closer look at the mirror image votes too."""
        glance = self._of_classes(self._look(pixels, GLANCE), classes)
        if glance and glance[0].score >= SURE:
            return [detection for detection in glance if detection.score >= 0.5]
        close = self._of_classes(self._look(pixels, CLOSE_LOOK), classes)
        voted = []
        for own, others in ((glance, close), (close, glance)):
            for detection in own:
                second = max((o.score for o in others if o.box.iou(detection.box) > 0.5), default=0.0)
                if detection.score >= second:
                    voted.append(Detection(detection.box, detection.label, (detection.score + second) / 2))
        return [detection for detection in distinct(voted) if detection.score >= FOUND]

    def search(self, pixels: Pixels, classes: Sequence[str]) -> list[Detection]:
        """Look through overlapping parts of the photo, for what is too small to see in the whole."""
        height, width = pixels.shape[:2]
        found = []
        for x, y in ((0, 0), (0.4, 0), (0, 0.4), (0.4, 0.4)):
            part = Box(x * width, y * height, (x + 0.6) * width, (y + 0.6) * height).within(pixels.shape)
            for one in self._of_classes(self._look(pixels[part.slices], PART), classes):
                box = one.box.shifted(part.x0, part.y0)
                roomy = box.grown(0.01 * part.width).within(pixels.shape)
                if one.score >= SURE and roomy.overlap(part) == roomy.area:  # not cut by the part's own edge
                    found.append(Detection(box, one.label, one.score))
        return distinct(found)

    @staticmethod
    def _of_classes(look: _Look, classes: Sequence[str]) -> list[Detection]:
        scores = look.scores[:, [CLASSES.index(name) for name in classes]]
        return distinct(
            Detection(box, classes[row.argmax()], float(row.sum()))
            for row, box in zip(scores, look.boxes, strict=True)
            if row.sum() > 0.05
        )

    def _look(self, pixels: Pixels, side: int) -> _Look:
        key = (side, pixels.shape, zlib.crc32(np.ascontiguousarray(pixels).data))
        look = self._looks.pop(key, None) or self._run(pixels, side)
        self._looks = dict([*self._looks.items(), (key, look)][-_REMEMBERED:])
        return look

    def _run(self, pixels: Pixels, side: int) -> _Look:
        height, width = pixels.shape[:2]
        factor = side / (height * width) ** 0.5
        size = np.clip(np.round([width * factor, height * factor]), 32, 3 * side).astype(int)
        image = model_input(pixels, (size[0], size[1]), self.graph)
        mirrored = side == CLOSE_LOOK
        scores, boxes = (part.cpu().numpy() for part in self.graph(image.flip(-1) if mirrored else image))
        x, y, w, h = boxes.T
        x = 1 - x if mirrored else x
        corners = np.stack([x - w / 2, y - h / 2, x + w / 2, y + h / 2], 1).clip(0, 1) * ([width, height] * 2)
        return _Look(scores, [Box(*row) for row in corners.tolist()])
