"""GRPO from the cold start (sections 5.1 to 5.3), for one task or a mix.

It departs from the authors' code in three ways. Each group draws its own start noise, not one for the whole
run. A round is one on-policy update unless `updates` asks for more. Groups are by record, not by prompt text.
"""

import math
from collections.abc import Sequence

from torch import nn

from talk2move.backbones import lora
from talk2move.data.pictures import save_picture
from talk2move.data.records import Record
from talk2move.errors import RecipeError
from talk2move.flow import plans
from talk2move.imaging.photo import read_photo
from talk2move.imaging.sheet import contact_sheet
from talk2move.training.calibration import read_curve
from talk2move.training.curriculum import Curriculum
from talk2move.training.layout import ADAPTER
from talk2move.training.loop import run_loop
from talk2move.training.metrics import Row, read_metrics
from talk2move.training.muon import MuonOptimiser
from talk2move.training.optimiser import Optimiser
from talk2move.training.randomness import derive
from talk2move.training.recipe import Job
from talk2move.training.rollouts import Group
from talk2move.training.run import Run
from talk2move.training.settings import GrpoSettings
from talk2move.training.team import Team
from talk2move.training.update import grpo_round
from talk2move.training.validation import BEST, Validator, kept_round

LAST = "last.safetensors"
MAX_FAILED_ROUNDS = 5
SHEET_GROUPS, SHEET_ROLLOUTS = 4, 8


def train_grpo(run: Run, job: Job) -> None:
    folder, settings, team = run.layout.grpo(job.name), job.settings, run.team
    backbone, prompts = run.model(run.cold_start), run.records.prompts(job)
    optimiser = make_optimiser(backbone.transformer, settings, team)
    reference = [weight.detach().clone() for weight in optimiser.weights] if settings.kl else []
    seed, exit_step = derive(run.recipe.seed, "grpo", job.name), choose_exit(run, job)
    curriculum, failures = Curriculum(len(prompts), settings.groups, settings.revisits, seed), _Failures(run)

    def step(index: int) -> Row:
        chosen = curriculum.choose(index)
        places = team.share([(at, prompts[number]) for at, number in enumerate(chosen)])
        records = [record for _, record in places]
        progress = index / settings.rounds
        groups = [make_group(run, job, r, exit_step, progress, derive(seed, index, at)) for at, r in places]
        row = grpo_round(backbone, optimiser, groups, settings, backbone.guidance, reference, run.workers)
        curriculum.note(chosen, team.collect([group.rewards for group in groups]))
        failures.report(records, groups, math.isnan(row["reward"]))
        if team.leads and index % run.recipe.log.pictures_every == 0:
            rows = map(_strip, records[:SHEET_GROUPS], groups)
            save_picture(contact_sheet(rows, height=128), folder / "rollouts" / f"{index + 1:06}.png")
        return row | {"rollout_steps": len(groups[0].plan), "trained_steps": len(groups[0].plan.stochastic)}

    validator = Validator(run, job)
    review = validator.review if validator.records else None
    run_loop(folder, f"GRPO, {job.name}", settings.rounds, step, optimiser, run.recipe.log, review, curriculum.state)

    def export() -> None:
        lora.export(backbone, folder / LAST)
        (folder / (BEST if (folder / BEST).exists() else LAST)).replace(folder / ADAPTER)
        if (kept := kept_round(read_metrics(folder))) < settings.rounds:
            team.say(f"Keeping round {kept}, which validated best. The last is {folder / LAST}.")

    team.lead(export)


def make_optimiser(transformer: nn.Module, settings: GrpoSettings, team: Team) -> Optimiser:
    if settings.optimiser == "adamw":
        return Optimiser(transformer, settings, team)
    adapter = [weight for weight in transformer.parameters() if weight.requires_grad]
    return MuonOptimiser(transformer, settings, adapter, settings.learning_rate, settings.betas[0], team)


def choose_exit(run: Run, job: Job) -> int:
    """The recipe's exit step, or else the calibration's; for a mix, the latest of its tasks'."""
    if job.needs_calibration:
        return max(read_curve(run.layout.calibration(task)).exit_step for task in job.tasks)
    return job.settings.exit_step or run.recipe.sampling.steps


def make_group(run: Run, job: Job, record: Record, exit_step: int, progress: float, seed: int) -> Group:
    sampling, condition = run.recipe.sampling, run.encodings.condition(record)
    sigmas = run.backbone.sigmas(sampling.steps, condition).tolist()
    match job.settings.strategy:
        case "early-exit":
            plan = plans.early_exit(sigmas, exit_step, sampling.exploration, sampling.shortcut)
        case "window":
            plan = plans.window(sigmas, job.settings.window, progress, sampling.exploration)
        case "full":
            plan = plans.full(sigmas, sampling.exploration)
    return Group(condition, plan, seed, run.scorer(job.settings)(record))


class _Failures:
    """Says each way in which the reward fails once, and stops a run in which it never works."""

    def __init__(self, run: Run) -> None:
        self._team, self._said, self._rounds = run.team, set[str](), 0

    def report(self, records: Sequence[Record], groups: Sequence[Group], all_failed: bool) -> None:
        own = [(record.id, group.failure) for record, group in zip(records, groups, strict=True)]
        for name, failure in self._team.collect(own):
            if failure and failure not in self._said:
                self._said.add(failure)
                self._team.say(f"The reward failed on {name}, and those rollouts are left out: {failure}")
        self._rounds = self._rounds + 1 if all_failed else 0
        if self._rounds == MAX_FAILED_ROUNDS:
            raise RecipeError(
                f"The reward failed on every rollout of {MAX_FAILED_ROUNDS} rounds in a row. "
                "Fix it, and run the same command to go on."
            )


def _strip(record: Record, group: Group) -> tuple[str, list]:
    rewards = " ".join(f"{reward:.2f}" for reward in group.rewards[:SHEET_ROLLOUTS])
    return f"{record.prompt} | {rewards}", [read_photo(record.image).rgb, *group.pictures[:SHEET_ROLLOUTS]]
