"""One cold-start step and one small GRPO round with the recipe's real models, to find trouble in minutes.

The recipe's whole dataset is checked, but only a few records are encoded, and nothing is kept.
"""

import time
from collections.abc import Callable
from itertools import count
from pathlib import Path
from typing import Any

import psutil
import torch

from talk2move.data.records import Record
from talk2move.errors import RecipeError
from talk2move.imaging.regions import Pixels
from talk2move.training.grpo import make_group, make_optimiser
from talk2move.training.optimiser import Optimiser
from talk2move.training.randomness import batch_at
from talk2move.training.recipe import Job, Recipe
from talk2move.training.rollouts import Group
from talk2move.training.run import Run, open_run
from talk2move.training.sft import sft_step
from talk2move.training.update import grpo_round

ROLLOUTS = 4
PRETRAINING_STEPS = 20
EXIT_STEP = 4  # stands in for the calibration's
TIE_BREAK = 1e-3


def smoke(recipe: Recipe, folder: Path) -> dict[str, Any] | None:
    if recipe.pretrain:
        short = recipe.pretrain.model_copy(update={"steps": PRETRAINING_STEPS})
        recipe = recipe.model_copy(update={"pretrain": short})
    with open_run(recipe, folder, stages=(), scratch=True) as run:
        for job in recipe.jobs:
            run.records.prompts(job)
            run.scorer(job.settings)
        for task in recipe.tasks:
            run.records.test(task)
        job, size = recipe.jobs[0], run.team.size
        prompts = batch_at(run.records.prompts(job), size, 0, recipe.seed)
        pairs = run.records.pairs and batch_at(run.records.pairs, size, 0, recipe.seed)
        report: dict[str, Any] = {"device": str(run.device), "seconds": {}}

        def timed(name: str, work: Callable[[], Any]) -> Any:
            start = time.monotonic()
            result = work()
            report["seconds"][name] = time.monotonic() - start
            return result

        timed("encode", lambda: run.encode(prompts, pairs))
        timed("load", lambda: run.model(recipe.cold_start))
        if pairs:
            report["loss"] = timed("cold-start step", lambda: _sft_step(run, run.team.share(pairs)))
        report |= timed("GRPO round", lambda: _round(run, job, run.team.share(prompts)))
        report["process_memory_gb"] = psutil.Process().memory_info().rss / 1e9
        if run.device.type == "cuda":
            report["peak_gpu_memory_gb"] = torch.cuda.max_memory_allocated(run.device) / 1e9
        return {"smoke": report} if run.team.leads else None


def _sft_step(run: Run, records: list[Record]) -> float:
    pairs = [(run.encodings.condition(record), run.encodings.target(record)) for record in records]
    optimiser = Optimiser(run.backbone.transformer, run.recipe.sft, run.team)
    return sft_step(run.backbone, optimiser, pairs, run.recipe.sft, run.recipe.seed)["loss"]


def _round(run: Run, job: Job, records: list[Record]) -> dict[str, Any]:
    small = {"rollouts": min(ROLLOUTS, job.settings.rollouts), "updates": 1, "gradients": job.settings.mode}
    settings = job.settings.model_copy(update=small)
    exit_step = settings.exit_step or EXIT_STEP
    groups = [make_group(run, job, record, exit_step, 0, seed) for seed, record in enumerate(records)]
    rewards: list[float] = []
    for group in groups:
        _break_ties(group, rewards)
    optimiser = make_optimiser(run.model().transformer, settings, run.team)
    reference = [weight.detach().clone() for weight in optimiser.weights] if settings.kl else []
    row = grpo_round(run.backbone, optimiser, groups, settings, run.backbone.guidance, reference)
    failures = [failure for failure in run.team.collect([group.failure for group in groups]) if failure]
    if failures:
        raise RecipeError(f"The reward failed: {failures[0]}. Fix it before training.")
    if "gradient_norm" not in row:
        raise RecipeError('The gradient was not finite. Try --set backbone.dtype="float32", and no fp8.')
    return {"rewards": rewards, "ratio_error": row["ratio_error"], "clip": settings.clip}


def _break_ties(group: Group, rewards: list[float]) -> None:
    """Note the true rewards, and make them differ: equal ones would leave the backward pass untried."""
    score, places = group.score, count()

    def untied(pictures: list[Pixels]) -> list[float]:
        true = list(score(pictures))
        rewards.extend(true)
        return [reward + TIE_BREAK * next(places) for reward in true]

    group.score = untied
