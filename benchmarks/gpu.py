"""Talk2Move against the authors' recipe on one GPU, at full size with random weights.

    python -m benchmarks.gpu grpo | fp8 | cheap | klein | cold-start | edit

Prints one JSON document. Times include decoding and the optimiser's step, and leave out the text encoder and
the judge. The baseline is timed on one micro-batch and scaled to the group. `--tiny` tries a row on any CPU.
"""

import argparse
import gc
import json
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from PIL import Image

from benchmarks.gpu_baseline import Baseline
from benchmarks.gpu_models import KLEIN, QWEN, RandomKlein, RandomParts, RandomQwen
from talk2move.backbones import lora
from talk2move.backbones.base import Backbone, Options
from talk2move.devices import pick_device
from talk2move.editors.flow import FlowEditor
from talk2move.flow import plans
from talk2move.instruction.steps import Move
from talk2move.progress import say
from talk2move.training.optimiser import Optimiser
from talk2move.training.recipe import Recipe
from talk2move.training.recipe_checks import to_recipe
from talk2move.training.recipe_files import read_table
from talk2move.training.rollouts import Group
from talk2move.training.sft import sft_step
from talk2move.training.update import grpo_round

MICRO_BATCH = 4  # rows in one of the baseline's model calls
GUIDED_BATCH = MICRO_BATCH // 2  # rollouts; the authors' 4 are 8 rows, which need an H200's memory
TINY = ("backbone.size=64", "backbone.condition_size=96", "lora.rank=4", "grpo.rollouts=4")
PHOTO = np.random.default_rng(0).integers(0, 256, (1024, 1024, 3), dtype=np.uint8)
PROMPT = "Move the mug to the left."

Report = dict[str, Any]


def brightness(pictures: Sequence[np.ndarray]) -> list[float]:
    """A reward that costs nothing and differs between rollouts, so that none is skipped."""
    return [float(picture.mean()) for picture in pictures]


class Bench:
    def __init__(self, device: torch.device, tiny: bool, overrides: Sequence[str]) -> None:
        self.device, self.tiny, self.overrides = device, tiny, overrides

    def recipe(self, name: str, *overrides: str) -> Recipe:
        return to_recipe(read_table(name, ["data=unused", *(TINY if self.tiny else ()), *overrides]))

    def qwen(self, options: Options) -> RandomQwen:
        return RandomQwen(RandomParts(QWEN, self.device, self.tiny), self.device, options)

    def seconds(self, work: Callable[[], Any]) -> float:
        wait = torch.cuda.synchronize if self.device.type == "cuda" else torch.cpu.synchronize
        wait(self.device)
        start = time.perf_counter()
        work()
        wait(self.device)
        return time.perf_counter() - start

    def side(self, name: str, run: Callable[[], Report]) -> Report:
        """One side of a comparison, alone on the device."""
        say(f"Timing {name}.")
        gc.collect()
        if self.device.type != "cuda":
            return run()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats(self.device)
        return run() | {"peak_gb": torch.cuda.max_memory_allocated(self.device) / 1e9}

    def compare(self, theirs: Callable[[], Report], ours: Callable[[], Report]) -> Report:
        baseline, fast = self.side("the baseline", theirs), self.side("Talk2Move", ours)
        return {"baseline": baseline, "talk2move": fast, "speed_up": baseline["seconds"] / fast["seconds"]}

    def warmed(self, warm_up: Callable[[], Any], work: Callable[[], Any]) -> Report:
        """Compiling is what the first warm-up takes beyond the second."""
        first, second = self.seconds(warm_up), self.seconds(warm_up)
        return {"compile_seconds": max(first - second, 0), "seconds": self.seconds(work)}

    def update(self, backbone: Backbone, recipe: Recipe) -> Report:
        """One on-policy update of one group, through the trainer."""
        lora.attach(backbone, recipe.lora.rank, recipe.lora.alpha)
        settings, sampling, row = recipe.grpo.of("translation"), recipe.sampling, {}
        optimiser, condition = Optimiser(backbone.transformer, settings), backbone.encode(PHOTO, PROMPT)
        sigmas = backbone.sigmas(sampling.steps, condition)

        def run(rollouts: int, exit_step: int) -> None:
            plan = plans.early_exit(sigmas, exit_step, sampling.exploration, sampling.shortcut)
            sized = settings.model_copy(update={"groups": 1, "rollouts": rollouts})
            guidance = sampling.guidance or backbone.guidance
            row.update(grpo_round(backbone, optimiser, [Group(condition, plan, 0, brightness)], sized, guidance))

        report = self.warmed(lambda: run(2, 2), lambda: run(settings.rollouts, settings.exit_step))
        return report | {name: row[name] for name in ("ratio_error", "gradient_norm")}

    def grpo(self, name: str, *overrides: str) -> Report:
        paper, recipe = self.recipe("paper"), self.recipe(name, *overrides, *self.overrides)
        reference = self.qwen(paper.backbone)  # for its VAE and schedule; its transformer never loads
        condition = reference.encode(PHOTO, PROMPT)
        group = Group(condition, plans.early_exit(reference.sigmas(10, condition), 4), 0, brightness)
        start, draws = group.noise(reference, GUIDED_BATCH)
        velocities = []

        def theirs() -> Report:
            baseline = Baseline(reference.parts.model("transformer", reference.dtype), paper.lora.rank)
            with torch.no_grad():
                velocities.append(baseline.velocity(start, 1.0, condition, 4))
            baseline.velocity(draws[:, 0], 1.0, condition, 4).mean().backward()
            baseline.step()
            inputs = (
                condition,
                group.plan.sigmas,
                start,
                draws,
                lambda x: brightness(reference.to_pixels(x)),
                4,
            )
            part = self.seconds(lambda: baseline.accumulate_grpo(*inputs))
            return {"seconds": part * paper.grpo.rollouts / GUIDED_BATCH + self.seconds(baseline.step)}

        def ours() -> Report:
            backbone = self.qwen(recipe.backbone)
            report = self.update(backbone, recipe)
            for key, weight in backbone.transformer.named_parameters():
                if "lora_B" in key:
                    weight.detach().zero_()  # back to the weights that the baseline began with
            with torch.no_grad():
                miss = backbone.velocity(start, torch.ones(1), [condition], 4) - velocities[0]
            return report | {"velocity_error": (miss.norm() / velocities[0].norm()).item()}

        return self.compare(theirs, ours)

    def klein(self) -> Report:
        recipe = self.recipe("klein", *self.overrides)
        backbone = RandomKlein(RandomParts(KLEIN, self.device, self.tiny), self.device, recipe.backbone)
        return {"talk2move": self.side("Talk2Move", lambda: self.update(backbone, recipe))}

    def cold_start(self) -> Report:
        recipe = self.recipe("paper", *self.overrides)
        backbone = self.qwen(recipe.backbone)
        condition, target = backbone.encode(PHOTO, PROMPT), backbone.to_latents([PHOTO])

        def theirs() -> Report:
            baseline = Baseline(backbone.parts.model("transformer", backbone.dtype), recipe.lora.rank)
            targets = target.expand(MICRO_BATCH, -1, -1, -1)
            baseline.accumulate_cold_start(condition, targets)
            baseline.step()
            part = self.seconds(lambda: baseline.accumulate_cold_start(condition, targets))
            return {"seconds": part * recipe.sft.batch / MICRO_BATCH + self.seconds(baseline.step)}

        def ours() -> Report:
            lora.attach(backbone, recipe.lora.rank, recipe.lora.alpha)
            optimiser = Optimiser(backbone.transformer, recipe.sft)

            def step(pairs: int) -> None:
                sft_step(backbone, optimiser, [(condition, target[0].cpu())] * pairs, recipe.sft, seed=0)

            return self.warmed(lambda: step(1), lambda: step(recipe.sft.batch))

        return self.compare(theirs, ours)

    def edit(self) -> Report:
        """Both sides encode the photo with the VAE, at a megapixel; ours also aligns and pastes back."""
        recipe = self.recipe("paper", *self.overrides)
        backbone = self.qwen(replace(recipe.backbone, condition_size=None))
        steps, size = 2 if self.tiny else recipe.sampling.steps, recipe.backbone.size

        def theirs() -> Report:
            pipeline, condition = backbone.stock_pipeline(), backbone.encode(PHOTO, PROMPT)
            inputs = {"height": size, "width": size, "num_inference_steps": steps}
            for name, key in (("prompt_embeds", "text"), ("negative_prompt_embeds", "negative")):
                text = condition[key][None].to(self.device)
                inputs |= {name: text, f"{name}_mask": torch.ones_like(text[..., 0])}

            def run() -> None:
                pipeline(Image.fromarray(PHOTO), **inputs)

            run()
            return {"seconds": self.seconds(run)}

        def ours() -> Report:
            editor = FlowEditor(backbone, steps=steps)
            backbone.transformer.eval()  # loads it, which is not compiling

            def run() -> None:
                editor.edit(PHOTO, [Move("mug", "left")])

            return self.warmed(run, run)

        return self.compare(theirs, ours)


ROWS: dict[str, Callable[[Bench], Report]] = {
    "grpo": lambda bench: bench.grpo("paper"),
    "fp8": lambda bench: bench.grpo("paper", "backbone.fp8=true", "backbone.dtype=bfloat16"),
    "cheap": lambda bench: bench.grpo("cheap"),
    "klein": Bench.klein,
    "cold-start": Bench.cold_start,
    "edit": Bench.edit,
}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("row", choices=ROWS)
    parser.add_argument("--tiny", action="store_true", help="a few narrow layers; the times mean nothing")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change our recipe")
    chosen = parser.parse_args(arguments)
    device = pick_device("cpu" if chosen.tiny else None)
    if device.type != "cuda" and not chosen.tiny:
        parser.error("the full size needs a GPU with 80 GB. Add --tiny to try the command here.")
    hardware = "CPU, tiny" if chosen.tiny else torch.cuda.get_device_name(device)
    report = {"row": chosen.row, "weights": "random", "hardware": hardware, "torch": torch.__version__}
    print(json.dumps(report | ROWS[chosen.row](Bench(device, chosen.tiny, chosen.set)), indent=2))


if __name__ == "__main__":
    main()
