"""Small datasets with known answers, and stand-ins for the models that read them."""

import json
import os
import signal
from itertools import islice

import numpy as np
from PIL import Image

from talk2move.imaging.regions import Box
from talk2move.perception.instances import Detection

PAINTS = {"cup": (200, 30, 30), "book": (30, 160, 30), "vase": (30, 30, 200)}


def block_photo(*things, shade=120):
    """A 200 x 160 picture with a painted block for each (label, box)."""
    pixels = np.full((160, 200, 3), shade, np.uint8)
    for label, box in things:
        pixels[Box(*box).slices] = PAINTS[label]
    return pixels


def photo_folder(folder, count):
    folder.mkdir(parents=True, exist_ok=True)
    for index in range(count):
        things = ("cup", (40 + index % 9, 70, 70 + index % 9, 100)), ("book", (130, 80, 160, 110))
        Image.fromarray(block_photo(*things, shade=60 + index)).save(folder / f"photo {index}.png")
    return folder


class BlockDetector:
    """Finds painted blocks. With `lives`, it kills its process on being shown one picture more."""

    def __init__(self, lives=None):
        self.lives, self.pictures = lives, 0

    def detect(self, pixels):
        if self.pictures == self.lives:
            os.kill(os.getpid(), signal.SIGKILL)
        self.pictures += 1
        return [found for label in PAINTS for found in self.candidates(pixels, label)]

    def candidates(self, pixels, phrase):
        mask = (pixels == PAINTS[phrase]).all(axis=2)
        edges = np.flatnonzero(np.diff(mask.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
        boxes = [Box.around(mask[:, left:right]).shifted(int(left), 0) for left, right in edges]
        return [Detection(box, phrase, 0.99) for box in boxes]


class ScriptedChat:
    name = "scripted"

    def __init__(self, answer):
        self.answer, self.asked = answer, []

    def ask(self, questions):
        self.asked += questions
        return [self.answer(question) for question in questions]


def rendered_examples(task, count):
    """(before, after, step) for rendered scenes, which the judge reads exactly and with no weights."""
    from talk2move.tabletop.examples import examples
    from talk2move.tabletop.rendering import render_pixels

    chosen = islice(examples(task, "test", 0), count)
    return [(*render_pixels([one.before, one.after], 32), one.step) for one in chosen]


def write_lines(folder, rows, split="train"):
    """A dataset as someone else wrote it. Each image that a row names is made, and is unique."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in {row["image"] for row in rows}:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        values = np.resize(np.frombuffer(name.encode(), np.uint8), (16, 16, 3))
        Image.fromarray(values).save(folder / name)
    path = folder / f"{split}_metadata.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in rows), encoding="utf-8")
    return path


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
