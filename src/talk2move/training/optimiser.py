"""AdamW on a module's trainable weights: scheduled, averaged over processes, clipped, never non-finite."""

import math

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from talk2move.errors import RecipeError
from talk2move.training.settings import OptimiserSettings
from talk2move.training.team import ALONE, Team

MAX_BAD_STEPS = 10


class Optimiser:
    def __init__(self, module: nn.Module, settings: OptimiserSettings, team: Team = ALONE) -> None:
        self.named = {name: weight for name, weight in module.named_parameters() if weight.requires_grad}
        self.weights = list(self.named.values())
        self.settings, self.team = settings, team
        self._adam = torch.optim.AdamW(
            self.weights,
            settings.learning_rate,
            settings.betas,
            settings.epsilon,
            weight_decay=settings.weight_decay,
            fused=True,
        )
        self._average = DistributedDataParallel(_Touch(self.weights)) if team.size > 1 else None
        self._bad_steps = 0

    def schedule(self, index: int, total: int) -> float:
        """Set, and return, the learning rate of step `index` out of `total`."""
        warmup = self.settings.warmup
        along = max(index - warmup, 0) / max(total - warmup, 1)
        decay = {"none": 1, "linear": 1 - along, "cosine": (1 + math.cos(math.pi * along)) / 2}
        rate = self.settings.learning_rate * min((index + 1) / (warmup + 1), 1) * decay[self.settings.decay]
        self._adam.param_groups[0]["lr"] = rate
        return rate

    def step(self) -> dict[str, float]:
        """Apply and clear the accumulated gradients. Non-finite ones are dropped, and reported."""
        if self._average:
            self._average(True).backward()
        return self._update()

    def _update(self) -> dict[str, float]:
        norm = nn.utils.clip_grad_norm_(self.weights, self.settings.max_norm, foreach=True).item()
        if math.isfinite(norm):
            self._adam.step()
        self.clear()
        self._bad_steps = 0 if math.isfinite(norm) else self._bad_steps + 1
        if not self._bad_steps:
            return {"gradient_norm": norm}
        if self._bad_steps == MAX_BAD_STEPS:
            raise RecipeError(
                f"The gradient was not finite {MAX_BAD_STEPS} times in a row. Lower learning_rate, "
                'or set backbone.dtype to "float32", and start again in a new folder.'
            )
        self.team.say("The gradient was not finite, so this update was skipped.")
        return {"skipped_updates": 1}

    def clear(self) -> None:
        self._adam.zero_grad()

    def state(self) -> dict[str, Tensor]:
        """The weights and AdamW's moments, as `kind/name of the weight`."""
        return {
            f"{kind}/{name}": tensor.detach().contiguous()
            for name, weight in self.named.items()
            for kind, tensor in {"weight": weight, **self._adam.state.get(weight, {})}.items()
        }

    def restore(self, state: dict[str, Tensor]) -> None:
        with torch.no_grad():
            for name, weight in self.named.items():
                weight.copy_(state[f"weight/{name}"])
        moments = {
            number: {kind: state[f"{kind}/{name}"] for kind in ("step", "exp_avg", "exp_avg_sq")}
            for number, name in enumerate(self.named)
            if f"step/{name}" in state
        }
        self._adam.load_state_dict(self._adam.state_dict() | {"state": moments})


class _Touch(nn.Module):
    """A zero that depends on every weight. Under DDP, its backward pass averages the accumulated gradients.

    Processes skip different groups, so none knows which of its real backward passes is the last.
    """

    def __init__(self, weights: list[nn.Parameter]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(weights)

    def forward(self, _: bool) -> Tensor:
        return 0 * torch.stack([weight.sum() for weight in self.weights]).sum()
