"""Image embeddings, by DINOv2 or by the paper's CLIP, and the similarities that each calls the same."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch

from talk2move.errors import ModelError
from talk2move.imaging.regions import Pixels
from talk2move.perception.graphs import Forward, Graph
from talk2move.perception.grounder import CLIP
from talk2move.perception.weights import (
    IMAGENET_MEAN,
    IMAGENET_STD,
    blank_input,
    from_pretrained,
    load_pretrained,
    model_input,
)

DINOV2 = "facebook/dinov2-small"
CLIP_MEAN, CLIP_STD = (0.48145466, 0.4578275, 0.40821073), (0.26862954, 0.26130258, 0.27577711)
SIDE = 224


class Thresholds(NamedTuple):
    same_object: float  # the paper's identity test
    same_place: float  # the paper's duplicate test
    redrawn: float  # `strict`, for an object whose own pixels are not found again


# By model type. CLIP's first two are the paper's; DINOv2's come from benchmarks/judge_embedder.py.
THRESHOLDS = {"dinov2": Thresholds(0.55, 0.75, 0.8), "clip": Thresholds(0.75, 0.95, 0.9)}


class Embedder:
    def __init__(self, device: torch.device, model_id: str = DINOV2) -> None:
        self.device, self.model_id = device, model_id

    @cached_property
    def kind(self) -> str:
        if self.model_id == DINOV2:  # Known without a download, which many verdicts never need.
            return "dinov2"
        kind = self._config.model_type
        if kind not in THRESHOLDS:
            raise ModelError(f"{self.model_id} is a {kind} model. Use a DINOv2 or CLIP model, such as {CLIP}.")
        return kind

    @property
    def thresholds(self) -> Thresholds:
        return THRESHOLDS[self.kind]

    @cached_property
    def side(self) -> int:
        return self._config.vision_config.image_size if self.kind == "clip" else SIDE

    @cached_property
    def _config(self) -> Any:
        from transformers import AutoConfig

        return from_pretrained(AutoConfig, self.model_id)

    @cached_property
    def graph(self) -> Graph:
        return Graph(self.kind, self.model_id, self.device, self._build)

    def _build(self) -> tuple[Forward, tuple[torch.Tensor]]:
        from transformers import AutoModel

        model = load_pretrained(AutoModel, self.model_id, self.device)

        def forward(inputs: torch.Tensor) -> tuple[torch.Tensor]:
            if self.kind == "clip":
                statistics = inputs.new_tensor([IMAGENET_MEAN, IMAGENET_STD, CLIP_MEAN, CLIP_STD])
                mean, std, clip_mean, clip_std = statistics[..., None, None]
                output = model.get_image_features(pixel_values=(inputs * std + mean - clip_mean) / clip_std)
            else:
                output = model(pixel_values=inputs)
            return (torch.nn.functional.normalize(output.pooler_output.float(), dim=1),)

        return forward, (blank_input((self.side, self.side), model),)

    def embed(self, pictures: Sequence[Pixels]) -> np.ndarray:
        """(pictures, width), each of length 1."""
        inputs = torch.cat([model_input(one, (self.side, self.side), self.graph) for one in pictures])
        return self.graph(inputs)[0].cpu().numpy()
