"""Time and peak memory of `data` and `eval`, at one size and at ten times that size.

    python -m benchmarks.data_scaling curate COCO_FOLDER OUT     a tenth of the photos, then all of them
    python -m benchmarks.data_scaling eval COCO_FOLDER OUT       the geometric editor on an imported benchmark
    python -m benchmarks.data_scaling repeated COCO_FOLDER OUT   the small benchmark, then ten copies of it
    python -m benchmarks.data_scaling rendered OUT               thousands of records, and no model

Each command is a process of its own, so its start-up is included. The datasets and reports stay in OUT.
"""

import argparse
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

from talk2move.data.pictures import save_picture
from talk2move.data.records import Record, read_records, write_records
from talk2move.imaging.photo import list_photos, read_photo
from talk2move.instruction.steps import TASKS
from talk2move.instruction.templates import write


def measure(label: str, *arguments: object) -> None:
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, "-m", "talk2move", *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{label} failed")
    wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
    print(f"== {label}: {wall:.1f} s elapsed, {cpu:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB", flush=True)


def curate(coco: Path, out: Path) -> None:
    photos = list_photos(coco / "images")
    (out / "tenth").mkdir()
    for photo in photos[::10]:
        shutil.copy(photo, out / "tenth")
    for count, source in ((len(photos[::10]), out / "tenth"), (len(photos), coco)):
        measure(f"curate, {count} photos", "data", "curate", "--photos", source, "-o", out / f"curated-{count}")


def evaluate(coco: Path, out: Path, per_task: int) -> None:
    for count in (per_task // 10, per_task):
        dataset = out / f"real-{count}"
        measure(f"import, {count} a task", "data", "import", coco, "-o", dataset, "--per-task", count)
        measure(f"eval, {count} a task", "eval", dataset, "-o", out / f"results-{count}")


def repeated(coco: Path, out: Path) -> None:
    """A larger set also holds harder photos. Here it does not, so any rise in the peak is growth."""
    measure("import", "data", "import", coco, "-o", out / "once", "--per-task", 5)
    records, copies = read_records(out / "once", "test"), []
    for number in range(10):
        for record in records:
            pixels = read_photo(record.image).rgb.copy()
            pixels[0, 0] = number  # so that nothing is answered from what was seen before
            image = out / f"tenfold/{number}-{record.image.stem}.png"
            save_picture(pixels, image)
            copies.append(replace(record, id=f"{number}-{record.id}", image=image))
    write_records(out / "tenfold", "test", copies)
    for name in ("once", "tenfold"):
        measure(f"eval, {name}", "eval", out / name, "-o", out / f"results-{name}")


def rendered(out: Path) -> None:
    for count in (100, 1000):
        dataset, size = out / f"rendered-{count}", f"{count * len(TASKS)} records"
        # A child's peak memory starts from its parent's, so torch stays out of this process.
        subprocess.run([sys.executable, "-m", __spec__.name, "render", dataset, str(count)], check=True)
        measure(f"eval, {size}", "eval", dataset, "--outputs", dataset / "targets", "-o", out / f"results-{count}")
        measure(f"split, {size}", "data", "split", dataset)
        measure(f"check, {size}", "data", "check", dataset)


def render(out: Path, count: int) -> None:
    from talk2move.tabletop.examples import examples
    from talk2move.tabletop.rendering import render_pixels

    records = []
    for task in TASKS:
        for index, example in enumerate(islice(examples(task, "test", 0), count)):
            name = f"{task}-{index}"
            paths = out / f"images/{name}.png", out / f"targets/{name}.png"
            for pixels, path in zip(render_pixels([example.before, example.after], 32), paths, strict=True):
                save_picture(pixels, path)
            records.append(Record(name, paths[0], write(example.step), example.step, paths[1]))
    write_records(out, "test", records)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    jobs = parser.add_subparsers(required=True)
    on_photos = {"curate": curate, "eval": evaluate, "repeated": repeated}
    for name, job in (on_photos | {"rendered": rendered, "render": render}).items():
        command = jobs.add_parser(name)
        command.set_defaults(job=job)
        if name in on_photos:
            command.add_argument("coco", type=Path)
        command.add_argument("out", type=Path)
    jobs.choices["eval"].add_argument("--per-task", type=int, default=50)
    jobs.choices["render"].add_argument("count", type=int)
    arguments = vars(parser.parse_args())
    arguments["out"].mkdir(parents=True)
    arguments.pop("job")(**arguments)


if __name__ == "__main__":
    main()
