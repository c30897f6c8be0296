"""Judging edits of a dataset's pictures, be they photos or rendered scenes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from talk2move.data.records import Record
from talk2move.errors import EditError, InstructionError, SelectionError
from talk2move.files import file_digest
from talk2move.imaging.regions import Box, Pixels
from talk2move.judge.measurement import Judge, Measurement
from talk2move.perception.instances import Selection
from talk2move.tabletop.choice import perception_for

REFUSALS = (EditError, InstructionError, SelectionError)  # an editor's answer to one record, not a fault


class Judges:
    """Uses `judge` for everything if it is given; else the perception that suits each picture."""

    def __init__(self, device: str | None = None, judge: Judge | None = None) -> None:
        self._device, self._fixed = device, judge
        self._by_kind: dict[type, Judge] = {}

    def measure(self, record: Record, before: Pixels, afters: Sequence[Pixels]) -> list[Measurement]:
        return self._judge(before).measure(before, afters, (record.step,), selection_of(record))

    def __reduce__(self) -> tuple[Any, ...]:
        """What it has studied is not sent to a worker process."""
        return Judges, (self._device, self._fixed)

    def _judge(self, before: Pixels) -> Judge:
        if self._fixed:
            return self._fixed
        perception = perception_for(before, self._device)
        return self._by_kind.setdefault(type(perception), Judge(perception))


def selection_of(record: Record) -> Selection | None:
    """Where the object is, in the records that say."""
    return Selection(box=Box(*record.extra["box"])) if "box" in record.extra else None


def editor_settings(model: str | None, lora: Path | None) -> dict[str, str]:
    """What tells editors apart. An adapter goes by its content, as training rewrites its file."""
    settings = {"model": model} if model else {}
    if lora:
        files = sorted(lora.glob("*.safetensors")) if lora.is_dir() else [lora]
        settings["lora"] = " ".join(file_digest(file) for file in files)
    return settings
