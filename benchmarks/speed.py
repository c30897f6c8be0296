"""How long editing takes on this computer, through the command line and from Python.

    python -m benchmarks.speed COCO_FOLDER [command | first | warm | large | others]

The models must already be on disk. Each figure is a median, but for `first` and `others`, which run once.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

import skimage.data
from PIL import Image

import talk2move
from benchmarks.coco import standard_objects
from benchmarks.editing import requests

SENTENCE = "make the cup half as big"


def launch(*arguments: object, **options: Any) -> subprocess.Popen:
    command = [sys.executable, "-m", "talk2move", *map(str, arguments)]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, **options)


def until_serving(*arguments: object) -> str:
    start = time.perf_counter()
    with launch(*arguments, stderr=subprocess.PIPE) as process:
        announcement, seconds = process.stderr.readline(), time.perf_counter() - start
        process.terminate()
    assert announcement.startswith(b"Open"), announcement
    return f"{seconds:.2f} s"


def run(*arguments: object, status: int = 0, times: int = 3, **variables: str) -> str:
    """Seconds from the start of a process to its end, and its peak memory."""
    seconds = []
    for _ in range(times):
        start = time.perf_counter()
        process = launch(*arguments, stderr=subprocess.DEVNULL, env=os.environ | variables)
        _, code, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - start)
        assert os.waitstatus_to_exitcode(code) == status, arguments
    return f"{median(seconds):.2f} s, {usage.ru_maxrss / 2**20:.2f} GiB"


def sample(scratch: Path, width: int) -> Path:
    path = scratch / f"{width}.jpg"
    Image.fromarray(skimage.data.coffee()).resize((width, width * 2 // 3), Image.Resampling.BICUBIC).save(path)
    return path


def command(_: Path, scratch: Path) -> None:
    photo = sample(scratch, 640)
    print("--help:", run("--help"))
    print("a bad sentence:", run("edit", photo, "make the cup blue", status=2))
    print("a missing file:", run("edit", scratch / "absent.jpg", SENTENCE, status=2))
    print("edit and self-check, 640 px:", run("edit", photo, SENTENCE))
    print("score, 640 px:", run("score", photo, scratch / "640-edited.jpg", SENTENCE))


def first(_: Path, scratch: Path) -> None:
    """The one run that traces the models, here into a folder of its own."""
    photo = sample(scratch, 640)
    print("the first edit:", run("edit", photo, SENTENCE, times=1, HF_ASSETS_CACHE=str(scratch / "graphs")))


def warm(folder: Path, _: Path) -> None:
    """Each photo is new to the process, so nothing about it is cached."""
    talk2move.edit(skimage.data.coffee(), SENTENCE)
    edits, checks = [], []
    for number, item in enumerate({item.path: item for item in standard_objects(folder)}.values()):
        sentence = list(requests(item).values())[number % 4][0]
        start = time.perf_counter()
        try:
            result = talk2move.edit(item.path, sentence)
        except talk2move.Talk2MoveError:
            continue
        middle = time.perf_counter()
        _ = result.score
        edits.append(middle - start)
        checks.append(time.perf_counter() - middle)
    print(f"warm edit: {median(edits):.2f} s, slowest {max(edits):.2f} s, over {len(edits)} photos")
    print(f"its self-check: {median(checks):.2f} s")


def large(_: Path, scratch: Path) -> None:
    """The cup covers a fifth of this photo, so the edit is about as large as one gets."""
    print("edit and self-check, 24 MP:", run("edit", sample(scratch, 6000), SENTENCE))
    talk2move.edit(skimage.data.coffee(), SENTENCE)
    for widths in ((640, 642, 644), (6000, 6003, 6006)):
        seconds = []
        for photo in [sample(scratch, width) for width in widths]:
            start = time.perf_counter()
            talk2move.edit(photo, SENTENCE).save(scratch / "out.jpg")
            seconds.append(time.perf_counter() - start)
        print(f"warm, from file to file, {widths[0]} px wide: {median(seconds):.2f} s")


def others(folder: Path, scratch: Path) -> None:
    once = partial(run, times=1)
    print("demo:", once("demo", "-o", scratch / "demo.png"))
    for count in (2, 20):
        (photos := scratch / f"photos-{count}").mkdir()
        for number in range(count):
            shutil.move(sample(scratch, 640 + number), photos)
        print(f"edit, a folder of {count}:", once("edit", photos, SENTENCE))
    photo = sample(scratch, 6000)
    once("edit", photo, SENTENCE)
    print("score, 24 MP:", once("score", photo, scratch / "6000-edited.jpg", SENTENCE))

    dataset, results = scratch / "dataset", [scratch / "geometric", scratch / "outputs"]
    once("data", "import", folder, "-o", dataset, "--per-task", 5)
    once("eval", dataset, "-o", results[0])
    print("eval --outputs, 15 photos:", once("eval", dataset, "--outputs", results[0] / "outputs", "-o", results[1]))
    print("study run, until it serves:", until_serving("study", "run", *results, "-o", scratch / "votes"))
    print("study report:", once("study", "report", scratch / "votes"))
    print("ui, until it serves:", until_serving("ui"))


if __name__ == "__main__":
    parts: dict[str, Callable[[Path, Path], None]] = {
        part.__name__: part for part in (command, first, others, warm, large)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("part", nargs="?", choices=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for name in [arguments.part] if arguments.part else parts:
            parts[name](arguments.folder, Path(temporary))
