"""One round of GRPO: roll out, score, and update the weights.

The three values of `gradients` give the same update and differ in when a stochastic step is differentiated:

    stream  at once, in the call that samples it; two buffers of the adapter's size
    hold    once the rewards are in, from the graph kept since sampling; every rollout's activations
    replay  by calling the model a second time, as the paper does

A stream assumes unclipped advantages and leaves out the group's shared first step. Replays make up for both.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import torch
from torch import Tensor

from talk2move.backbones.base import Backbone
from talk2move.flow.sampler import step_mean
from talk2move.training.batching import pack
from talk2move.training.metrics import Row
from talk2move.training.objective import Advantages, clipped_loss
from talk2move.training.optimiser import Optimiser
from talk2move.training.rollouts import Call, Group, Roller
from talk2move.training.settings import GrpoSettings
from talk2move.training.streaming import GradientStream
from talk2move.workers import NO_WORKERS, Workers


def grpo_round(
    backbone: Backbone,
    optimiser: Optimiser,
    groups: Sequence[Group],
    settings: GrpoSettings,
    guidance: float,
    reference: Sequence[Tensor] = (),
    workers: Workers = NO_WORKERS,
) -> Row:
    """Train on this process's share of a round. `reference` holds the weights that the KL term pulls to."""
    team, mode = optimiser.team, settings.mode
    stream = GradientStream(optimiser.weights) if mode == "stream" else None
    roller = Roller(backbone, guidance, settings.rollouts, 1 if stream else settings.micro_batch, mode, stream, workers)

    def kind(group: Group) -> tuple:
        return group.plan, backbone.latent_shape(group.condition)

    size = len(groups) // settings.updates
    parts = [groups[first : first + size] for first in range(0, len(groups), size)]
    sampled = [
        [(batch, roller.roll_out(batch)) for batch in pack(part, roller.micro_batch, kind, team)] for part in parts
    ]

    rewards = torch.tensor(team.collect([group.rewards for group in groups]), dtype=torch.float64)
    advantages = Advantages.of(rewards)
    own = dict(zip(groups, team.share(advantages.unclipped.unbind()), strict=True))
    terms = size * settings.rollouts * len(groups[0].plan.stochastic)  # that one update's loss averages
    if stream:
        stream.finish(-1 / (advantages.spread * terms))

    row = _describe(rewards, advantages)
    learner = _Learner(optimiser, settings, reference, terms)
    for batches, all_advantages in zip(sampled, advantages.unclipped.chunk(settings.updates), strict=True):
        if not (all_advantages.any() or settings.kl):
            optimiser.clear()
            continue
        for batch, calls in batches:
            unclipped = torch.cat([own[group] for group in batch])
            clipped = unclipped.clamp(-settings.advantage_clip, settings.advantage_clip)
            for call in calls:
                learner.learn(call, (clipped - unclipped if call.streamed else clipped)[call.rows])
        row |= optimiser.step()
    return row | learner.describe()


class _Learner:
    """Accumulates the gradient of the objective, one model call at a time."""

    def __init__(self, optimiser: Optimiser, settings: GrpoSettings, reference: Sequence[Tensor], terms: int) -> None:
        self.optimiser, self.settings, self.reference, self.terms = optimiser, settings, reference, terms
        self.drifts: list[Tensor] = []  # ratio - 1
        self.divergences: list[Tensor] = []

    def learn(self, call: Call, advantages: Tensor) -> None:
        team, settings, taken = self.optimiser.team, self.settings, call.transition
        matters = bool(settings.kl or advantages.any())
        if not (any(team.gather(matters)) if team.sharded else matters):
            return
        assert taken.log_prob is not None
        step, log_prob, penalty = call.plan.gaussian(taken.index), taken.log_prob, torch.zeros(())
        if not log_prob.requires_grad:
            again = (call.velocity, taken.latents, call.plan, taken.index, len(taken.following))
            if settings.kl:
                with _swapped(self.optimiser.weights, self.reference):
                    anchor = step_mean(*again)
            mean = step_mean(*again)
            log_prob = step.log_prob(taken.following, mean)
            if settings.kl:
                penalty = step.kl(mean, anchor)
                self.divergences.append(penalty.detach())
        ratio = (log_prob - taken.log_prob.detach()).exp()
        losses = clipped_loss(ratio, advantages.float().to(ratio.device), settings.clip) + settings.kl * penalty
        (losses.sum() / self.terms).backward()
        self.drifts.append(ratio.detach() - 1)

    def describe(self) -> Row:
        drift, divergence = self._everyones(self.drifts).abs(), self._everyones(self.divergences)
        if not len(drift):
            return {}
        row = {"ratio_error": drift.max(), "clipped_share": (drift > self.settings.clip).float().mean()}
        row |= {"kl": divergence.mean()} if len(divergence) else {}
        return {name: value.item() for name, value in row.items()}

    def _everyones(self, values: list[Tensor]) -> Tensor:
        return torch.cat(self.optimiser.team.gather(torch.cat(values).cpu() if values else torch.empty(0)))


@contextmanager
def _swapped(weights: Sequence[Tensor], others: Sequence[Tensor]) -> Iterator[None]:
    """Run the model with other values for some weights, and without gradients."""
    with torch.no_grad():
        own = [weight.clone() for weight in weights]
        torch._foreach_copy_(list(weights), list(others))
        try:
            yield
        finally:
            torch._foreach_copy_(list(weights), own)


def _describe(rewards: Tensor, advantages: Advantages) -> Row:
    failed = rewards.isnan()
    return {
        "reward": rewards.nanmean().item(),
        "reward_spread": advantages.spread,
        "equal_groups": int((~advantages.unclipped.any(1) & ~failed.all(1)).sum()),
        "failed_rewards": int(failed.sum()),
    }
