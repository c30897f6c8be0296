"""How often `strict` passes true targets and cheats on rendered scenes, and how long it takes.

python -m benchmarks.tabletop_perception [--scenes 200] [--size 32]
"""

import argparse
import time
from collections import Counter
from itertools import islice

import cv2
import numpy as np

from talk2move.imaging.regions import Pixels
from talk2move.instruction.steps import TASKS
from talk2move.judge.measurement import Judge
from talk2move.judge.verdict import verdict
from talk2move.tabletop.examples import Example, examples
from talk2move.tabletop.perception import TabletopPerception
from talk2move.tabletop.rendering import render, render_pixels
from talk2move.tabletop.shapes import KINDS


def attempts(example: Example, size: int) -> tuple[Pixels, dict[str, Pixels]]:
    """The source, and the true target with spoilt versions of it."""
    *others, edited = example.after.things
    stranger = next(kind for kind in KINDS if kind not in [thing.kind for thing in example.after.things])
    changes = (edited._replace(kind=stranger), edited._replace(pose=edited.pose.turned("z", 1)))
    wrong = [example.after._replace(things=(*others, thing)) for thing in changes]
    before, after, swapped, turned = render_pixels([example.before, example.after, *wrong], size)
    coverage = render([example.after], size)[1][0, -1].numpy()[..., None]
    near = cv2.dilate((coverage > 0).astype(np.uint8), np.ones((3, 3)))[..., None] > 0
    mean = (after * coverage).sum(axis=(0, 1)) / coverage.sum()
    return before, {
        "true target": after,
        "unchanged": before,
        "a blob of its outline and colour": np.where(coverage > 0.5, mean, after).astype(np.uint8),
        "smeared (a Gaussian of 1/32 frame)": np.where(near, cv2.GaussianBlur(after, (0, 0), size / 32), after),
        "half faded into the source": after // 2 + before // 2,
        "another kind of object": swapped,
        "turned 45 degrees too far": turned,
        "the whole frame shifted": np.roll(after, size // 8, axis=1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=200)
    parser.add_argument("--size", type=int, default=32)
    options = parser.parse_args()
    judge, passed, seconds = Judge(TabletopPerception()), Counter[tuple[str, str]](), []
    for task in TASKS:
        for example in islice(examples(task, "test", "perception"), options.scenes):
            before, afters = attempts(example, options.size)
            start = time.process_time()
            scores = list(map(verdict, judge.measure(before, list(afters.values()), [example.step])))
            seconds.append((time.process_time() - start) / len(afters))
            passed.update((name, task) for name, score in zip(afters, scores, strict=True) if score.success)
    print(f"| Passes `strict` | {' | '.join(TASKS)} |\n|---|---|---|---|")
    for name in afters:
        print(f"| {name} | {' | '.join(f'{passed[name, task] / options.scenes:.1%}' for task in TASKS)} |")
    print(f"\n{1000 * np.median(seconds):.1f} ms of one core for each picture")


if __name__ == "__main__":
    main()
