"""What a finished run leaves for its reader: `results.json` and `report.html`."""

from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from talk2move.evaluation.report import write_report
from talk2move.evaluation.results import SUMMARY, read_results
from talk2move.files import read_rows, write_json
from talk2move.training.calibration import CURVE, Curve, read_curve
from talk2move.training.layout import ADAPTER, STAGES
from talk2move.training.metrics import read_metrics
from talk2move.training.plots import plot_grpo, plot_losses, plot_variance
from talk2move.training.pretrain import AUTOENCODER
from talk2move.training.run import Run
from talk2move.training.validation import kept_round

FORMAT_VERSION = 1
RAW_NOTE = "The pictures are the model's own, from deterministic steps, before any alignment or paste-back."


def write_results(run: Run) -> dict[str, Any]:
    layout = run.layout
    folders = {stage: layout.evaluation(stage) for stage in STAGES}
    folders = {stage: folder for stage, folder in folders.items() if (folder / SUMMARY).exists()}
    summaries = {stage: read_results(folder).summary for stage, folder in folders.items()}
    seconds: dict[str, float] = defaultdict(float)
    for row in read_rows(layout.timings):
        seconds[row["stage"]] += row["seconds"]
    jobs = {job.name: layout.grpo(job.name) for job in run.recipe.jobs}
    results = {
        "format_version": FORMAT_VERSION,
        "seed": run.recipe.seed,
        "accuracy": {stage: summary["accuracy"]["strict"] for stage, summary in summaries.items()},
        "exit_steps": summarise_calibration(run),
        "adapters": {"sft": str(run.cold_start)} | {name: str(path / ADAPTER) for name, path in jobs.items()},
        "grpo": {name: _describe(read_metrics(folder)) for name, folder in jobs.items()},
        "seconds": dict(seconds),
        "evaluation": {stage: summary["tasks"] for stage, summary in summaries.items()},
    }
    figures = _figures(run)
    if folders:
        named = {STAGES[stage]: folder for stage, folder in folders.items()}
        title = f"Talk2Move training: {layout.root.resolve().name}"
        write_report(layout.report, named, title=title, figures=figures, notes=[RAW_NOTE])
    write_json(layout.results, results)
    return results


def summarise_calibration(run: Run) -> dict[str, int]:
    """Plot the curves of the tasks that were calibrated, and give their exit steps."""
    folders = {task: run.layout.calibration(task) for task in run.recipe.tasks}
    curves: dict[str, Curve] = {task: read_curve(f) for task, f in folders.items() if (f / CURVE).exists()}
    if curves:
        plot_variance(curves, run.layout.plot("variance"))
    return {task: curve.exit_step for task, curve in curves.items()}


def _describe(rows: list[dict[str, Any]]) -> dict[str, Any]:
    rounds = [row for row in rows if row["step"]]
    times = [0.0, *(row["seconds"] for row in rounds)]
    troubles = ("equal_groups", "failed_rewards", "skipped_updates")
    return {
        "rounds": len(rounds),
        "kept_round": kept_round(rows),
        "seconds": times[-1],
        "seconds_per_round": median(later - earlier for earlier, later in pairwise(times)),
        "rollout_steps": rows[-1]["rollout_steps"],
        "trained_steps": rows[-1]["trained_steps"],
        **{name: sum(row.get(name, 0) for row in rounds) for name in troubles},
    }


def _figures(run: Run) -> dict[str, Path]:
    layout = run.layout
    supervised = {"Autoencoder": layout.base / AUTOENCODER, "Pretraining": layout.base, "Cold start": layout.sft}
    if losses := {stage: rows for stage, folder in supervised.items() if (rows := read_metrics(folder))}:
        plot_losses(losses, layout.plot("loss"))
    plot_grpo({job.name: read_metrics(layout.grpo(job.name)) for job in run.recipe.jobs}, layout.plot("grpo"))
    captions = {"loss": "Supervised training", "variance": "Reward variance by exit step", "grpo": "GRPO"}
    return {caption: layout.plot(name) for name, caption in captions.items() if layout.plot(name).exists()}
