"""The paper's tables on rendered scenes, from the base model of a finished run.

    talk2move train tabletop -o RUN
    python -m benchmarks.tabletop {seeds,tenth,narrow,sampling,curves,background} RUN

Each study trains what it needs in RUN/studies, through the same code as `train`, and resumes if stopped.
"""

import argparse
import json
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from talk2move.cli import process
from talk2move.instruction.steps import TASKS, Task
from talk2move.training.layout import ADAPTER, STAGES, Layout
from talk2move.training.metrics import read_metrics
from talk2move.training.plots import plot_grpo
from talk2move.training.recipe_checks import to_recipe
from talk2move.training.recipe_files import merged
from talk2move.training.settings import SamplingSettings
from talk2move.training.stages import train

Results = dict[str, Any]
PLANS: dict[str, tuple[str, Results]] = {
    "full": ("Full", {"strategy": "full"}),
    "window": ("Sliding window", {"strategy": "window", "window": 4}),
    "exit-4": ("Early exit at step 4", {"exit_step": 4}),
    "exit-2": ("Early exit at step 2", {"exit_step": 2}),
}
LARGE_ROUNDS = {"rounds": 20, "groups": 16, "rollouts": 16, "micro_batch": 256}
NARROW = {"error": "image", "shift": 3}  # a cold start that resizes better, and whose rollouts hardly vary


def seeds(run: Path) -> None:
    """Table 3, on three seeds from one base."""
    first = _finished(run)
    rows = [_accuracies("Base", first, "base")]
    for results in (first, *(_variant(run, f"seed-{seed}", seed=seed) for seed in (1, 2))):
        rows += [_accuracies(f"{STAGES[s]}, seed {results['seed']}", results, s) for s in ("sft", "grpo")]
    _print(["", *TASKS], rows)


def tenth(run: Path) -> None:
    """Table 3's last rows: a tenth of the pairs, and 400 prompts for each task."""
    scenes = {"pairs": [80, 4, 11], "prompts": 600}  # a quarter is held out for validation
    grpo = {task: {"prompts": 400, "rounds": 150} for task in TASKS}
    results = _variant(run, "tenth", data=None, tabletop=scenes, grpo=grpo)
    _print(["", *TASKS], [_accuracies(STAGES[stage], results, stage) for stage in ("sft", "grpo")])


def narrow(run: Path) -> None:
    """A cold start that measures its error on the clean picture."""
    least = {"rounds": 1, "validation_records": 0, "prompts": 24}  # GRPO's result is not wanted
    results = _variant(run, "narrow", sft=NARROW, grpo=dict.fromkeys(TASKS, least))
    _print(["", *TASKS], [_accuracies(STAGES["sft"], results, "sft")])


def sampling(run: Path) -> None:
    """Table 4, on translation. Rounds of the `paper` recipe's shape are timed too."""
    rows = []
    for name, (title, plan) in list(PLANS.items())[:3]:
        grpo = plan | {"rounds": 60, "validation_records": 0}
        results = _grpo_only(run, f"translation-{name}", "translation", grpo)
        large = _grpo_only(run, f"large-{name}", "translation", grpo | LARGE_ROUNDS, evaluation={"records": 0})
        cost, outcome = results["grpo"]["translation"], results["evaluation"]["grpo"]["translation"]
        seconds = [f"{one['grpo']['translation']['seconds_per_round']:.3f}" for one in (results, large)]
        calls = [cost["rollout_steps"], cost["trained_steps"]]
        rows.append([title, *calls, *seconds, _mean(outcome, "translation_distance"), _accuracy(outcome)])
    _print(["", "Model calls", "Trained", "Seconds a round", "At 16 x 16", "Distance", "Accuracy"], rows)


def curves(run: Path) -> None:
    """Figure 4b, on rotation, where the cold start leaves most to learn. The cheap recipe's plan runs too."""
    rows, metrics = [], {}
    for name, (title, plan) in PLANS.items():
        grpo = plan | {"rounds": 120, "validate_every": 20, "validation_records": 300}
        shortcut = SamplingSettings().shortcut if name == "exit-2" else 1
        results = _grpo_only(run, f"rotation-{name}", "rotation", grpo, sampling={"shortcut": shortcut})
        seconds, outcome = results["grpo"]["rotation"]["seconds"], results["evaluation"]["grpo"]["rotation"]
        rows.append([title, f"{seconds:.0f}", _accuracy(outcome)])
        metrics[title] = read_metrics(Layout(run / "studies" / f"rotation-{name}").grpo("rotation"))
    plot_grpo(metrics, Layout(run).plot("sampling"))
    _print(["", "Seconds", "Accuracy"], rows)


def background(run: Path) -> None:
    """Table 5: the model's own pictures against their sources."""
    evaluation = _finished(run)["evaluation"]
    metrics = ("background_l1", "image_l1", "image_similarity")
    rows = [
        [STAGES[stage], task, *(_mean(evaluation[stage][task], metric) for metric in metrics)]
        for task in TASKS
        for stage in evaluation
    ]
    _print(["", "Task", "L1 outside the object", "L1 of the picture", "Similarity"], rows)


def _finished(run: Path) -> Results:
    if not (run / "results.json").is_file():
        raise SystemExit(f"{run} is not a finished run. Make one: talk2move train tabletop -o {run}")
    return json.loads((run / "results.json").read_bytes())


def _grpo_only(run: Path, name: str, task: Task, grpo: Results, **changes: Any) -> Results:
    """One task, from the run's own cold start."""
    cold_start = str(Layout(run).sft / ADAPTER)
    return _variant(run, name, cold_start=cold_start, tasks=[task], grpo={task: grpo}, **changes)


def _variant(run: Path, name: str, **changes: Any) -> Results:
    """The run's own recipe with some changes, on its base model and its scenes."""
    layout, recipe = Layout(run), json.loads((run / "run.json").read_bytes())["recipe"]
    reused = {"model": str(layout.base), "data": str(layout.data), "cache": str(run / "cache")}
    table = merged(merged(reused | recipe, {"evaluation": {"base": False}, "calibration": {"always": False}}), changes)
    results = train(to_recipe(table), run / "studies" / name)
    assert results
    return results


def _accuracies(title: str, results: Results, stage: str) -> list[str]:
    return [title, *(_accuracy(results["evaluation"][stage][task]) for task in TASKS)]


def _accuracy(outcome: Results) -> str:
    low, high = outcome["strict"]["interval"]
    return f"{outcome['strict']['accuracy']:.1%} ({100 * low:.1f}-{100 * high:.1f})"


def _mean(outcome: Results, metric: str) -> str:
    mean, (low, high) = (outcome["metrics"][metric][key] for key in ("mean", "interval"))
    return f"{mean:.4f} ± {(high - low) / 2:.4f}"


def _print(head: list[str], rows: Iterable[list[Any]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print(f"| {' | '.join(map(str, row))} |")


def main() -> None:
    studies: list[Callable[[Path], None]] = [seeds, tenth, narrow, sampling, curves, background]
    by_name = {study.__name__: study for study in studies}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("study", choices=by_name)
    parser.add_argument("run", type=Path)
    options = parser.parse_args()
    _finished(options.run)
    process.reuse_memory()  # as `talk2move train` does
    with process.little_collecting():
        by_name[options.study](options.run.resolve())


if __name__ == "__main__":
    main()
