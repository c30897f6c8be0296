"""Muon (Jordan et al., 2024) for the matrices given, and AdamW for any other weights.

Muon steps along the momentum with its singular values all set near 1. torch's own takes the matrices one by
one, which at this size costs half as much as the forward and backward passes; here equal shapes go together.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from talk2move.training.optimiser import Optimiser
from talk2move.training.settings import OptimiserSettings
from talk2move.training.team import ALONE, Team

MOMENTUM = 0.95
DECAY = 0.01
QUINTIC = (3.4445, -4.7750, 2.0315)  # five rounds of this odd polynomial take singular values near to 1


class MuonOptimiser(Optimiser):
    def __init__(
        self,
        module: nn.Module,
        settings: OptimiserSettings,
        matrices: Sequence[Tensor],
        rate: float,
        momentum: float = MOMENTUM,
        team: Team = ALONE,
    ) -> None:
        super().__init__(module, settings, team)
        self._peak, self._rate, self._momentum = rate, rate, momentum
        self._stacks: dict[str, list[Tensor]] = defaultdict(list)
        for matrix in matrices:
            self._stacks[f"momentum/{tuple(matrix.shape)}"].append(matrix)
        self._momenta = {name: torch.zeros_like(torch.stack(stack)) for name, stack in self._stacks.items()}

    def schedule(self, index: int, total: int) -> float:
        rate = super().schedule(index, total)
        self._rate = self._peak * rate / self.settings.learning_rate
        return rate

    @torch.no_grad()
    def _update(self) -> dict[str, float]:
        norm = nn.utils.get_total_norm([weight.grad for weight in self.weights if weight.grad is not None]).item()
        if math.isfinite(norm):
            for name, stack in self._stacks.items():
                gradients = torch.stack(list(map(_gradient, stack)))
                self._momenta[name].lerp_(gradients, 1 - self._momentum)
                ahead = gradients.lerp_(self._momenta[name], self._momentum)
                rate = self._rate * max(1, ahead.shape[1] / ahead.shape[2]) ** 0.5
                for matrix, update in zip(stack, orthogonalised(ahead), strict=True):
                    matrix.mul_(1 - self._rate * DECAY).sub_(update, alpha=rate)
                    matrix.grad = None  # so that AdamW passes over it
            return super()._update() | {"gradient_norm": norm}
        return super()._update()

    def state(self) -> dict[str, Tensor]:
        return super().state() | self._momenta

    def restore(self, state: dict[str, Tensor]) -> None:
        super().restore(state)
        for name, momentum in self._momenta.items():
            momentum.copy_(state[name])


def orthogonalised(matrices: Tensor) -> Tensor:
    """Newton-Schulz iteration on (count, rows, columns), through the small Gram matrices of the shorter side."""
    if matrices.shape[1] > matrices.shape[2]:
        return orthogonalised(matrices.mT).mT
    a, b, c = QUINTIC

    def factor_for(gram: Tensor) -> Tensor:
        factor = torch.baddbmm(gram, gram, gram, beta=b, alpha=c)
        factor.diagonal(dim1=1, dim2=2).add_(a)
        return factor

    x = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    gram = x @ x.mT
    product = factor = factor_for(gram)
    for _ in range(4):
        gram = factor @ gram @ factor
        factor = factor_for(gram)
        product = factor @ product
    return product @ x


def _gradient(matrix: Tensor) -> Tensor:
    return torch.zeros_like(matrix) if matrix.grad is None else matrix.grad
