"""Sampling and scoring groups of rollouts.

A group starts from one noise, so its rollouts share a trunk of model calls up to their first stochastic step.
They then branch, and go on in micro-batches.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import torch
from torch import Tensor

from talk2move.backbones.base import Backbone, Condition
from talk2move.flow.plans import Plan
from talk2move.flow.sampler import Transition, Velocity, walk
from talk2move.imaging.regions import Pixels
from talk2move.training.batching import conditioned
from talk2move.training.randomness import generator
from talk2move.training.settings import Gradients
from talk2move.training.streaming import GradientStream
from talk2move.workers import NO_WORKERS, Workers

Score = Callable[[list[Pixels]], Sequence[float]]


@dataclass(eq=False)
class Group:
    """The rollouts of one record. Sampling fills in the last three fields."""

    condition: Condition
    plan: Plan
    seed: int
    score: Score
    pictures: list[Pixels] = field(default_factory=list)
    rewards: list[float] = field(default_factory=list)  # NaN where scoring failed
    failure: str | None = None

    def noise(self, backbone: Backbone, rollouts: int) -> tuple[Tensor, Tensor]:
        """The start noise, (1, ...), and the rollouts' draws, (rollouts, stochastic steps, ...)."""
        shape, source = backbone.latent_shape(self.condition), generator(self.seed)
        start = torch.randn(1, *shape, generator=source)
        draws = torch.randn(rollouts, len(self.plan.stochastic), *shape, generator=source)
        return start.to(backbone.device), draws.to(backbone.device)


def judge(groups: Sequence[Group], workers: Workers) -> None:
    """Score the pictures that have no reward yet."""
    outcomes = workers.call(scored, [(group.score, group.pictures[len(group.rewards) :]) for group in groups])
    for group, (rewards, failure) in zip(groups, outcomes, strict=True):
        group.rewards += rewards
        group.failure = group.failure or failure


def scored(score: Score, pictures: list[Pixels]) -> tuple[list[float], str | None]:
    """The rewards, and what went wrong if any is NaN. A reward that fails must not end a long run."""
    try:
        rewards = [float(reward) for reward in score(pictures)]
        if len(rewards) != len(pictures):
            raise ValueError(f"{len(rewards)} rewards came back for {len(pictures)} pictures")
    except Exception as error:
        return [math.nan] * len(pictures), f"{type(error).__name__}: {error}"
    if all(map(math.isfinite, rewards)):
        return rewards, None
    return [reward if math.isfinite(reward) else math.nan for reward in rewards], "it was not a finite number"


@dataclass(frozen=True, eq=False)
class Call:
    """One model call at a stochastic step, with what it takes to make the very same call again."""

    velocity: Velocity
    plan: Plan
    transition: Transition
    rows: slice  # its rollouts, among those of its batch of groups
    streamed: bool  # its gradient is already in the stream


@dataclass(frozen=True)
class Roller:
    """Rolls out groups. `mode` says what becomes of the graph of each stochastic step's model call."""

    backbone: Backbone
    guidance: float
    rollouts: int
    micro_batch: int
    mode: Gradients
    stream: GradientStream | None = None
    workers: Workers = NO_WORKERS

    def roll_out(self, groups: Sequence[Group]) -> list[Call]:
        """Sample and score groups that share a plan and a shape; when streaming, one group."""
        plan, branch = groups[0].plan, groups[0].plan.stochastic.start + 1
        noises = [group.noise(self.backbone, self.rollouts) for group in groups]
        start, draws = (torch.cat(parts) for parts in zip(*noises, strict=True))
        owners = [group for group in groups for _ in range(self.rollouts)]
        calls: list[Call] = []

        def advance(sources: Sequence[Group], latents: Tensor, rows: slice, steps: range) -> Tensor:
            velocity = conditioned(self.backbone, [group.condition for group in sources], self.guidance)
            streamed = self.stream is not None and steps.start >= branch
            # Gradients stay on even for a replay: compiled or fused kernels round differently without them.
            transitions = walk(velocity, latents, plan, draws[rows], steps, gradients=True)
            for transition in map(lambda taken: self._settle(taken, streamed), transitions):  # noqa: C417
                if transition.log_prob is not None:
                    calls.append(Call(velocity, plan, transition, rows, streamed))
                latents = transition.following
            return latents

        forks = advance(groups, start, slice(None), range(branch))
        if self.stream:
            self.stream.start_group()
        for first in range(0, len(owners), self.micro_batch):
            rows = slice(first, first + self.micro_batch)
            clean = advance(owners[rows], forks[rows], rows, range(branch, len(plan)))
            for group, picture in zip(owners[rows], self.backbone.to_pixels(clean), strict=True):
                group.pictures.append(picture)
                if self.stream:
                    judge([group], self.workers)
                    self.stream.add(group.rewards[-1])
        if not self.stream:
            judge(groups, self.workers)
        return calls

    def _settle(self, transition: Transition, streamed: bool) -> Transition:
        """Hold the step's graph, or let it go before the next model call."""
        if transition.log_prob is None or self.mode == "hold":
            return transition
        if streamed:
            transition.log_prob.sum().backward()
        return replace(transition, log_prob=transition.log_prob.detach())
