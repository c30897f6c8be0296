"""The small editor of rendered scenes. Its latents are those of its own autoencoder."""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import permutations
from typing import TYPE_CHECKING

import numpy as np
import torch
from torch import Tensor, nn

from talk2move.backbones.base import Backbone, Condition, Options
from talk2move.backbones.tabletop_autoencoder import CHANNELS, TOKENS, TabletopAutoencoder
from talk2move.backbones.tabletop_files import SHAPE, load_model, model_folder
from talk2move.devices import fast_dtype
from talk2move.errors import EditError
from talk2move.imaging.regions import Pixels
from talk2move.instruction.grammar import parse
from talk2move.instruction.steps import TASKS, Move, Step
from talk2move.instruction.templates import write
from talk2move.tabletop.colours import is_scene, kinds_in, shrunk
from talk2move.tabletop.examples import all_steps
from talk2move.tabletop.rendering import to_pixels
from talk2move.tabletop.shapes import KINDS, kind_named, listed

if TYPE_CHECKING:
    from talk2move.backbones.tabletop_network import TabletopNetwork

LEAST_SIGMA = 0.1  # the network is not trained below this, where a velocity would magnify its errors
NOT_A_SCENE = (
    "The tabletop model knows only rendered scenes, and this picture is not one. "
    "Try it on a scene from `talk2move scene`, or leave out --model to edit a photo."
)
KNOWN = (
    "It can move an object left, right, up or down, or on top of, near, behind, in front of or to the left "
    "or right of another; turn it by 45, 90, 135 or 180 degrees about its x, y or z axis; and make it "
    "1.25, 1.5, 2, 3 or 4 times bigger or smaller."
)


class TabletopBackbone(Backbone):
    lora_targets = ("to_q", "to_k", "to_v", "proj_mlp", "proj_out", "norm.linear", "linear_1", "linear_2", "x_embedder")
    steps, guidance = 10, 1.0

    def __init__(
        self,
        autoencoder: TabletopAutoencoder,
        network: "TabletopNetwork",
        name: str,
        device: torch.device,
        options: Options,
    ) -> None:
        self.name, self.device, self.size = name, device, network.shape.size
        self.autoencoder = autoencoder.to(device)
        self.transformer = self.network = network.to(device)
        self.options = replace(options, size=self.size, condition_size=None)
        self._dtype = getattr(torch, options.dtype) if options.dtype else fast_dtype(device)
        if options.compile:
            network.compile_blocks()

    @property
    def blocks(self) -> list[nn.Module]:
        return self.network.blocks

    @property
    def fingerprint(self) -> str:
        floors = zlib.crc32(self.autoencoder.floors.detach().cpu().numpy().data)  # no two autoencoders share them
        return f"tabletop {floors} {self.network.shape.words}"

    def output_shape(self, shape: tuple[int, ...]) -> tuple[int, int]:
        return self.size, self.size

    def encode(self, pixels: Pixels, prompt: str) -> Condition:
        if not is_scene(pixels):
            raise EditError(NOT_A_SCENE)
        steps = [_in_scene(step, kinds_in(pixels)) for step in parse(prompt)]
        if len(steps) != 1 or steps[0] not in known_steps():
            raise EditError(f'The tabletop model was not taught to "{prompt}". {KNOWN}')
        return {"source": self.to_latents([pixels])[0].cpu(), "words": self.read(steps[0])}

    def read(self, step: Step) -> Tensor:
        """Which of the network's words the step's sentence has."""
        words = placed_words(step)
        return torch.tensor([word in words for word in self.network.shape.words], dtype=torch.float32)

    def latent_shape(self, condition: Condition) -> tuple[int, ...]:
        return CHANNELS, 1, TOKENS

    def sigmas(self, steps: int, condition: Condition) -> Tensor:
        return torch.linspace(1, 0, steps + 1)

    def predict(self, latents: Tensor, sigma: Tensor, source: Tensor, words: Tensor) -> Tensor:
        """The clean latents."""
        with torch.autocast(self.device.type, self._dtype, enabled=self._dtype != torch.float32):
            return self.network(latents, sigma.clamp(min=LEAST_SIGMA), source, words)

    def velocity(
        self, latents: Tensor, sigma: Tensor, conditions: Sequence[Condition], guidance: float = 1.0
    ) -> Tensor:
        if guidance != 1:
            raise EditError("The tabletop model is trained without guidance. Leave guidance out, or set it to 1.")
        source, words = (torch.stack([c[key] for c in conditions]).to(self.device) for key in ("source", "words"))
        clean = self.predict(latents, sigma, source, words)
        return (latents - clean) / sigma.clamp(min=LEAST_SIGMA)[:, None, None, None]

    def to_latents(self, pictures: Sequence[Pixels]) -> Tensor:
        pixels = torch.from_numpy(np.stack([shrunk(picture, self.size) for picture in pictures]))
        return self.autoencoder.encode(pixels.to(self.device).permute(0, 3, 1, 2) / 255)

    def to_pixels(self, latents: Tensor) -> list[Pixels]:
        return to_pixels(self.autoencoder.decode(latents))


def is_tabletop(model: str) -> bool:
    return model == "tabletop" or (model_folder(model) / SHAPE).is_file()


def load_tabletop(model: str, device: torch.device, options: Options = Options()) -> Backbone:  # noqa: B008
    return TabletopBackbone(*load_model(model_folder(model)), model, device, options)


@cache
def known_steps() -> frozenset[Step]:
    return frozenset(step for task in TASKS for pair in permutations(KINDS, 2) for step in all_steps(task, *pair))


def placed_words(step: Step) -> list[str]:
    """The words of the paper's template for a step, each with its place, as in "2 duck"."""
    return [f"{place} {word}" for place, word in enumerate(write(step).split())]


def _in_scene(step: Step, kinds: Sequence[str]) -> Step:
    """The step with its objects named as the model knows them: "yellow duck" is "duck"."""

    def known(phrase: str) -> str:
        if kind := kind_named(phrase, kinds):
            return kind
        raise EditError(f"There is no '{phrase}' in this scene. It shows {listed(kinds)}.")

    if isinstance(step, Move) and step.anchor:
        step = replace(step, anchor=known(step.anchor))
    return replace(step, object=known(step.object))
