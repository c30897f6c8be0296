"""The tabletop editor's network: FLUX's transformer at a small size, on the autoencoder's tokens.

The source and the noisy latents share each token. The sentence's words, each with its place in the sentence, make
the pooled vector that modulates every block. The network predicts the clean latents as a gated change to one object.
"""

import shutil
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import torch
from diffusers import FluxTransformer2DModel
from torch import Tensor, nn

from talk2move.backbones.tabletop_autoencoder import CHANNELS, TOKENS
from talk2move.hub import quiet
from talk2move.progress import say

HEAD_WIDTH = 32


@dataclass(frozen=True)
class Shape:
    size: int  # of its pictures
    width: int
    layers: int
    words: tuple[str, ...]  # each as "place word"
    tokens: int = TOKENS  # that it reads: those of the objects present, then of the absent ones, then the floor's


class TabletopNetwork(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.soft = False  # whether every token may change, as pretraining needs
        self.flux = FluxTransformer2DModel(
            in_channels=2 * CHANNELS + TOKENS,
            out_channels=2 * CHANNELS,
            num_layers=0,
            num_single_layers=shape.layers,
            attention_head_dim=HEAD_WIDTH,
            num_attention_heads=shape.width // HEAD_WIDTH,
            joint_attention_dim=1,
            pooled_projection_dim=len(shape.words),
            axes_dims_rope=(2,),
        )
        self.flux.context_embedder.requires_grad_(False)  # there are no text tokens
        for block in self.blocks:
            block.attn.set_processor(_PlainAttention())
        self._start_as_identity()

    @property
    def blocks(self) -> list[Any]:
        return list(self.flux.single_transformer_blocks)

    @property
    def words(self) -> nn.Linear:
        """The layer with a column for each word."""
        return self.flux.time_text_embed.text_embedder.linear_1

    @property
    def hidden_matrices(self) -> list[Tensor]:
        """The weights of the linear layers, but for the inputs and the output."""
        outer = self.words, self.flux.context_embedder, self.flux.x_embedder, self.flux.proj_out
        return [layer.weight for layer in self.modules() if isinstance(layer, nn.Linear) and layer not in outer]

    def forward(self, latents: Tensor, sigma: Tensor, source: Tensor, words: Tensor) -> Tensor:
        """The clean latents. `words` has a 1 for each of the shape's words in the sentence."""
        s = sigma[:, None, None, None]
        # What the latents say of the change to the source, weighted by how far it stands out of the noise.
        hint = (latents - (1 - s) * source) * (1 - s) / (s**2 + (1 - s) ** 2)
        slots = torch.eye(TOKENS, device=source.device).expand(len(source), -1, -1)
        tokens = torch.cat([source[:, :, 0].mT, hint[:, :, 0].mT, 2 * slots], dim=2)
        presence = tokens[..., :1].where(slots[..., -1:] == 0, -1)
        read = presence.argsort(dim=1, descending=True, stable=True)[:, : self.shape.tokens]
        answer = self.flux(
            hidden_states=tokens.take_along_dim(read, dim=1),
            encoder_hidden_states=source.new_zeros(len(source), 0, 1),
            pooled_projections=words,
            timestep=sigma / 50,
            img_ids=source.new_zeros(self.shape.tokens, 1),
            txt_ids=source.new_zeros(0, 1),
        ).sample
        change, gate = answer.float().chunk(2, dim=2)
        gate = (2 * gate - 1).sigmoid()
        # Only the object with the most open gate changes. The others' places do not answer to a rollout's noise,
        # so if they began to creep, GRPO would have no gradient to bring them back.
        openness = gate.amax(2, keepdim=True)
        chosen = self.soft or openness >= openness[:, : TOKENS - 1].amax(1, keepdim=True)
        changes = (gate * chosen * change).mT[:, :, None]
        return source.scatter_add(3, read.mT[:, None].expand_as(changes), changes)

    def compile_blocks(self) -> None:
        if self.words.weight.is_cpu and not shutil.which("g++"):
            say("There is no g++ to compile the model with, so it will run at about half the speed.")
            return
        with quiet(without_bars=[]):
            import_module("torch.utils.cpp_extension")  # without a GPU, it warns of that when the compiler imports it
        for block in self.blocks:
            block.compile()

    @torch.no_grad()
    def _start_as_identity(self) -> None:
        self.words.weight.normal_(std=0.4)
        for block in self.blocks:
            block.proj_out.weight.zero_()
            block.norm.linear.weight.zero_()
            block.norm.linear.bias.zero_()[2 * self.shape.width :] = 1  # shift, scale, gate
        self.flux.norm_out.linear.weight.zero_()
        self.flux.proj_out.weight.zero_()


class _PlainAttention:
    """Attention without rotary positions, written out: on a CPU and at so few tokens, torch's fused kernel is slow."""

    def __call__(
        self,
        attn: Any,
        hidden_states: Tensor,
        encoder_hidden_states: None = None,
        attention_mask: None = None,
        image_rotary_emb: object = None,
    ) -> Tensor:
        query, key, value = (
            layer(hidden_states).float().unflatten(-1, (attn.heads, -1)) for layer in (attn.to_q, attn.to_k, attn.to_v)
        )
        scores = (attn.norm_q(query)[:, :, None] * attn.norm_k(key)[:, None]).sum(-1, keepdim=True) * HEAD_WIDTH**-0.5
        return (scores.softmax(2) * value[:, None]).sum(2).flatten(2).to(hidden_states.dtype)
