"""The loop of every training stage: progress, metrics, checkpoints, resuming and a clean stop."""

import time
from collections.abc import Callable
from contextlib import nullcontext
from datetime import timedelta
from pathlib import Path

from talk2move.training.checkpoints import NO_MEMORY, Memory, Position, load_checkpoint, save_checkpoint
from talk2move.training.metrics import Row, metrics_log
from talk2move.training.optimiser import Optimiser
from talk2move.training.settings import LogSettings
from talk2move.training.stopping import Stopped, deferred_signals

CHECKPOINT = "checkpoint.safetensors"
STATUS_SECONDS = 60  # between lines of progress, for logs that show no bar


def run_loop(
    folder: Path,
    title: str,
    total: int,
    step: Callable[[int], Row],
    optimiser: Optimiser,
    settings: LogSettings = LogSettings(),  # noqa: B008  (it is frozen)
    review: Callable[[int], Row] | None = None,
    memory: Memory = NO_MEMORY,
) -> None:
    """Call `step(index)` for each of `total` steps that the folder's checkpoint does not cover.

    A step depends only on its index, the optimiser's state and `memory`, so a resumed run equals a straight one.
    `review(steps done)` runs at the start and after each step; its time is not counted in `seconds`.
    """
    team = optimiser.team
    position = load_checkpoint(folder / CHECKPOINT, optimiser, memory)
    journal = metrics_log(folder, settings, position.step) if team.leads else nullcontext(lambda *_: None)
    with journal as log, deferred_signals() as signals:
        if review and position.step == 0:
            log(0, {"seconds": 0.0} | review(0))
        saved = told = time.monotonic()
        for index in team.track(range(position.step, total), title, done=position.step):
            start = time.monotonic()
            row = {"learning_rate": optimiser.schedule(index, total)} | step(index)
            position = Position(index + 1, position.seconds + time.monotonic() - start)
            log(position.step, {"seconds": position.seconds} | row | (review(position.step) if review else {}))
            if time.monotonic() - told >= STATUS_SECONDS:
                team.say(status(title, position, total, row))
                told = time.monotonic()

            stop = max(team.gather(max(signals, default=0)))
            due = stop or position.step == total or time.monotonic() - saved >= settings.checkpoint_seconds
            if due and team.leads:
                save_checkpoint(folder / CHECKPOINT, optimiser, position, memory)
                saved = time.monotonic()
            if stop:
                team.gather(None)  # a launcher kills every process as soon as one has ended
                raise Stopped(
                    f"{title}: stopped and saved after step {position.step} of {total}. Run the same command to go on.",
                    stop,
                )


def status(title: str, position: Position, total: int, row: Row) -> str:
    left = timedelta(seconds=round(position.seconds / position.step * (total - position.step)))
    figures = "".join(f", {name} {row[name]:.4g}" for name in ("loss", "reward") if name in row)
    return f"{title}: step {position.step} of {total}{figures}, about {left} left"
