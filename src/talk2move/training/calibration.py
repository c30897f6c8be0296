"""Off-policy step evaluation (section 5.3): how much the reward varies when only the first K steps explore.

Every K sees the same start noise and draws, so one walk through the stochastic steps serves them all.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from talk2move.backbones.base import Backbone, Condition
from talk2move.data.records import Record
from talk2move.errors import RecipeError
from talk2move.files import write_json
from talk2move.flow import plans
from talk2move.flow.sampler import sample, walk
from talk2move.instruction.steps import Task
from talk2move.training.batching import conditioned
from talk2move.training.randomness import derive
from talk2move.training.rollouts import Group, Score, judge
from talk2move.training.run import Run
from talk2move.training.settings import CalibrationSettings, GrpoSettings, SamplingSettings
from talk2move.workers import NO_WORKERS, Workers

CURVE = "variance.json"
RESAMPLES = 1000


@dataclass(frozen=True)
class Curve:
    """Entry i of each list is for exit step i + 1."""

    exit_step: int
    variance: list[float]  # of the rewards of one image's rollouts, averaged over the images
    low: list[float]  # its 95% bootstrap interval, over images and rollouts
    high: list[float]
    reward: list[float]
    format_version: int = 1


def read_curve(folder: Path) -> Curve:
    return Curve(**json.loads((folder / CURVE).read_bytes()))


def calibrate_task(run: Run, task: Task, settings: GrpoSettings) -> None:
    backbone, recipe, records = run.model(run.cold_start), run.recipe, run.records.calibration(task)

    def probe(record: Record) -> list[Group]:
        condition, score = run.encodings.condition(record), run.scorer(settings)(record)
        seed = derive(recipe.seed, "calibration", record.id)
        return exits(
            backbone, condition, score, seed, recipe.sampling, recipe.calibration, backbone.guidance, run.workers
        )

    share = run.team.track(run.team.even_share(records), f"Calibrating {task}")
    outcomes = [([g.rewards for g in groups], _failure(groups)) for groups in map(probe, share)]
    rewards, failures = zip(*run.team.collect(outcomes)[: len(records)], strict=True)
    for record, failure in zip(records, failures, strict=True):
        if failure:
            run.team.say(f"The reward failed on {record.id}, which is left out: {failure}")
    if all(failures):
        raise RecipeError(f"The reward failed on every {task} image of the calibration. Fix it, and run again.")
    curve = variance_curve(np.array([r for r, failure in zip(rewards, failures, strict=True) if not failure]))
    run.team.lead(lambda: write_json(run.layout.calibration(task) / CURVE, asdict(curve)))
    flat = "" if max(curve.variance) else " The rewards never differed, so GRPO may have nothing to learn from."
    run.team.say(f"The reward for {task} varies most at exit step {curve.exit_step}.{flat}")


def exits(
    backbone: Backbone,
    condition: Condition,
    score: Score,
    seed: int,
    sampling: SamplingSettings,
    settings: CalibrationSettings,
    guidance: float,
    workers: Workers = NO_WORKERS,
) -> list[Group]:
    """One scored group for each exit step."""
    sigmas = backbone.sigmas(sampling.steps, condition).tolist()
    longest = Group(condition, plans.full(sigmas, sampling.exploration), seed, score)
    start, draws = longest.noise(backbone, settings.rollouts)

    def velocity(latents: Tensor, levels: Tensor) -> Tensor:
        chunks = zip(latents.split(settings.micro_batch), levels.split(settings.micro_batch), strict=True)
        return torch.cat([conditioned(backbone, [condition] * len(x), guidance)(x, s) for x, s in chunks])

    groups = []
    for taken in walk(velocity, start, longest.plan, draws, longest.plan.stochastic):
        plan = plans.early_exit(sigmas, taken.index + 1, sampling.exploration, sampling.shortcut)
        clean = sample(velocity, taken.following, plan, steps=range(taken.index + 1, len(plan)))
        pictures = [picture for part in clean.split(settings.micro_batch) for picture in backbone.to_pixels(part)]
        groups.append(Group(condition, plan, seed, score, pictures))
    judge(groups, workers)
    return groups


def variance_curve(rewards: np.ndarray) -> Curve:
    """From rewards as (images, exit steps, rollouts). The exit is the last step with the largest variance."""
    images, _, rollouts = rewards.shape
    chance = np.random.default_rng(0)

    def variance_of(some: np.ndarray) -> np.ndarray:
        return (some - some[..., :1]).var(axis=2, ddof=1).mean(axis=0)  # exactly 0 for equal rewards

    def resampled() -> np.ndarray:
        picks = chance.integers(rollouts, size=(images, 1, rollouts))
        return np.take_along_axis(rewards[chance.integers(images, size=images)], picks, axis=2)

    variance = variance_of(rewards)
    low, high = np.quantile([variance_of(resampled()) for _ in range(RESAMPLES)], [0.025, 0.975], axis=0)
    exit_step = len(variance) - int(variance[::-1].argmax())
    return Curve(exit_step, variance.tolist(), low.tolist(), high.tolist(), rewards.mean(axis=(0, 2)).tolist())


def _failure(groups: Sequence[Group]) -> str | None:
    return next((group.failure for group in groups if group.failure), None)
