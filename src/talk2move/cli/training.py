"""The training commands: `sft`, `calibrate`, `grpo` and `train`."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from talk2move.cli.options import DeviceOption, JsonOption

commands = typer.Typer()

RecipeName = Annotated[
    str, typer.Argument(metavar="RECIPE", help="A TOML file, or a shipped name such as tabletop or paper.")
]
Folder = Annotated[
    Path | None,
    typer.Option("--output", "-o", help="The run's folder. Default: runs/ and the recipe's name."),
]
Overrides = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting, as in --set grpo.rounds=50. Repeatable."),
]
Smoke = Annotated[bool, typer.Option("--smoke", help="Only try one small round: report memory, time, ratio, rewards.")]
STAGES = {
    "sft": "Train the cold-start adapter on a dataset's pairs.",
    "calibrate": "Find each task's exit step from the variance of its rewards.",
    "grpo": "Improve the cold-start adapter by reinforcement learning.",
}


def _add_stage(name: str, description: str) -> None:
    @commands.command(name, help=description)
    def stage(
        recipe: RecipeName,
        folder: Folder = None,
        overrides: Overrides = None,
        device: DeviceOption = None,
        as_json: JsonOption = False,
    ) -> None:
        _run(name, recipe, folder, overrides, device, as_json)


for _name, _description in STAGES.items():
    _add_stage(_name, _description)


@commands.command()
def train(
    recipe: RecipeName,
    folder: Folder = None,
    overrides: Overrides = None,
    smoke: Smoke = False,
    device: DeviceOption = None,
    as_json: JsonOption = False,
) -> None:
    """Run every stage with evaluation between, resuming where it stopped."""
    _run("smoke" if smoke else "train", recipe, folder, overrides, device, as_json)


def _run(
    command: str, name: str, folder: Path | None, overrides: list[str] | None, device: str | None, as_json: bool
) -> None:
    # Each import is slower than the one before it, so each refusal comes as early as it can.
    from talk2move.training.recipe_files import read_table

    table = read_table(name, overrides or ()) | ({"device": device} if device else {})

    from talk2move.progress import say
    from talk2move.training.recipe_checks import to_recipe

    recipe = to_recipe(table, name)

    from talk2move.training import smoke, stages
    from talk2move.training.stopping import Stopped

    folder = folder or Path("runs") / Path(name).stem
    try:
        outcome = getattr(smoke if command == "smoke" else stages, command)(recipe, folder)
    except Stopped as stop:
        say(str(stop))
        raise typer.Exit(stop.status) from None
    if outcome is not None:
        print(json.dumps(outcome, indent=2) if as_json else "\n".join(_lines(outcome, folder)))


def _lines(outcome: dict[str, Any], folder: Path) -> list[str]:
    if "smoke" in outcome:
        return _smoke_lines(outcome["smoke"])
    lines = []
    if accuracy := outcome.get("accuracy"):
        lines.append(f"{'Strict accuracy':<16}" + "".join(f"{task:>13}" for task in accuracy["grpo"]))
        for stage, shares in accuracy.items():
            lines.append(f"{stage:<16}" + "".join(f"{share:>13.1%}" for share in shares.values()))
    lines += [f"Calibrated exit step for {task}: {step}" for task, step in outcome.get("exit_steps", {}).items()]
    lines += [f"Adapter for {name}: {path}" for name, path in outcome.get("adapters", {}).items()]
    if accuracy:
        lines.append(f"Report: {folder / 'report.html'}")
    return lines


def _smoke_lines(report: dict[str, Any]) -> list[str]:
    memory = {"process_memory_gb": "Process memory", "peak_gpu_memory_gb": "Peak GPU memory"}
    verdict = "sound" if report["ratio_error"] <= report["clip"] / 10 else "over a tenth of the clip range"
    return [
        f"Device: {report['device']}",
        *(f"{label}: {report[key]:.1f} GB" for key, label in memory.items() if key in report),
        *(f"Time, {part}: {seconds:.1f} s" for part, seconds in report["seconds"].items()),
        f"Ratio: within {report['ratio_error']:.1e} of 1 ({verdict})",
        "Rewards: " + " ".join(f"{reward:.3f}" for reward in report["rewards"]),
    ]
