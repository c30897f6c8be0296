"""The training commands. Each checks all it can before a large model loads, and skips what is done."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from talk2move.data.pictures import save_picture
from talk2move.data.records import Record
from talk2move.errors import RecipeError
from talk2move.evaluation.benchmark import evaluate
from talk2move.evaluation.results import SUMMARY
from talk2move.instruction.steps import Task
from talk2move.training.calibration import CURVE, calibrate_task
from talk2move.training.grpo import train_grpo
from talk2move.training.inference import edit_share
from talk2move.training.layout import ADAPTER, STAGES, Layout
from talk2move.training.recipe import Job, Recipe
from talk2move.training.results import summarise_calibration, write_results
from talk2move.training.run import Run, open_run
from talk2move.training.sft import train_cold_start

Outcome = dict[str, Any] | None  # None in every process but the first


def train(recipe: Recipe, folder: Path) -> Outcome:
    """Every stage in order, with an evaluation after each. Returns what `results.json` holds."""
    with open_run(recipe, folder, ("sft", "calibration", "grpo", "evaluation")) as run:
        tests = [record for task in recipe.tasks for record in run.records.test(task)]
        run.encode([*_grpo_records(run), *tests], run.records.pairs)
        if recipe.evaluation.base:
            _evaluate(run, "base", dict.fromkeys(recipe.tasks))
        _cold_start(run)
        _evaluate(run, "sft", dict.fromkeys(recipe.tasks, run.cold_start))
        _calibrate(run, [job for job in recipe.jobs if job.needs_calibration or recipe.calibration.always])
        adapters = _grpo(run)
        _evaluate(run, "grpo", {task: adapters[job.name] for job in recipe.jobs for task in job.tasks})
        return write_results(run) if run.team.leads else None


def sft(recipe: Recipe, folder: Path) -> Outcome:
    with open_run(recipe, folder, ("sft",)) as run:
        run.encode([], run.records.pairs)
        _cold_start(run)
        return {"adapters": {"sft": str(run.cold_start)}} if run.team.leads else None


def calibrate(recipe: Recipe, folder: Path) -> Outcome:
    _require_cold_start(recipe, folder)
    with open_run(recipe, folder, ("sft", "calibration")) as run:
        for job in recipe.jobs:
            run.scorer(job.settings)
        run.encode([record for task in recipe.tasks for record in run.records.calibration(task)])
        _cold_start(run)
        _calibrate(run, recipe.jobs)
        return {"exit_steps": summarise_calibration(run)} if run.team.leads else None


def grpo(recipe: Recipe, folder: Path) -> Outcome:
    """GRPO, after a calibration if the recipe fixes no exit step."""
    _require_cold_start(recipe, folder)
    with open_run(recipe, folder, ("sft", "calibration", "grpo")) as run:
        run.encode(_grpo_records(run))
        _cold_start(run)
        _calibrate(run, [job for job in recipe.jobs if job.needs_calibration])
        adapters = {name: str(path) for name, path in _grpo(run).items()}
        return {"adapters": adapters} if run.team.leads else None


def _require_cold_start(recipe: Recipe, folder: Path) -> None:
    if recipe.sft.steps and not recipe.cold_start and not (Layout(folder).sft / ADAPTER).exists():
        raise RecipeError(
            f"{folder} has no finished cold start. Run `talk2move sft` with this recipe and folder first, or "
            "name one with --set cold_start=FILE"
        )


def _grpo_records(run: Run) -> list[Record]:
    records = []
    for job in run.recipe.jobs:
        records += run.records.prompts(job) + run.records.validation(job)
        records += [record for task in job.tasks for record in run.records.calibration(task)]
        run.scorer(job.settings)  # a wrong reward is refused now, not after the cold start
    return records


def _cold_start(run: Run) -> None:
    if not run.finished(run.cold_start):
        with run.timed("sft"):
            train_cold_start(run)


def _calibrate(run: Run, jobs: Sequence[Job]) -> None:
    for job in jobs:
        for task in job.tasks:
            if not run.finished(run.layout.calibration(task) / CURVE):
                with run.timed("calibration"):
                    calibrate_task(run, task, job.settings)


def _grpo(run: Run) -> dict[str, Path]:
    adapters = {job.name: run.layout.grpo(job.name) / ADAPTER for job in run.recipe.jobs}
    for job in run.recipe.jobs:
        if not run.finished(adapters[job.name]):
            with run.timed("grpo"):
                train_grpo(run, job)
    return adapters


def _evaluate(run: Run, stage: str, adapters: Mapping[Task, Path | None]) -> None:
    """Every process edits a share of each task's test records, and the first judges them all."""
    folder, tests = run.layout.evaluation(stage), {task: run.records.test(task) for task in adapters}
    everything = [record for records in tests.values() for record in records]
    if not everything or run.finished(folder / SUMMARY):
        return
    outputs = folder / "outputs"
    with run.timed("evaluation"):
        drawn = run.team.lead(lambda: {path.stem for path in outputs.glob("*.png")})
        for task, records in tests.items():
            share = run.team.even_share([record for record in records if record.id not in drawn])
            run.model(adapters[task])
            for record, picture in edit_share(run, share, f"{STAGES[stage]}: editing for {task}"):
                save_picture(picture, outputs / f"{record.id}.png")
        run.team.gather(None)
        judging = partial(evaluate, device=str(run.device), batch_size=run.recipe.evaluation.batch, workers=run.workers)
        run.team.lead(lambda: judging(everything, outputs, None, folder, name=stage))
