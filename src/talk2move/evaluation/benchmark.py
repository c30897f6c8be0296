"""Judge an editor on a dataset, under both protocols. Run again, it finishes what is left."""

import hashlib
import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from talk2move.data.journal import keep_settings
from talk2move.data.judging import Judges
from talk2move.data.records import Record
from talk2move.editors.base import Editor
from talk2move.errors import DatasetError, SelectionError
from talk2move.evaluation.outputs import EditorOutputs, Failure, FolderOutputs, Output
from talk2move.evaluation.results import FORMAT_VERSION, SAMPLES, SUMMARY, Sample
from talk2move.evaluation.summary import summarise
from talk2move.files import append_row, atomic, exclusive, file_digest, read_rows, write_json
from talk2move.imaging.photo import read_photo
from talk2move.imaging.regions import Pixels
from talk2move.judge.measurement import Judge
from talk2move.judge.verdict import PROTOCOLS, verdict
from talk2move.progress import track
from talk2move.workers import NO_WORKERS, Workers


def evaluate(
    records: Sequence[Record],
    editor: Editor | Path,
    judge: Judge | None,
    folder: Path,
    *,
    name: str | None = None,
    seed: int = 0,
    batch_size: int = 4,
    device: str | None = None,
    settings: Mapping[str, Any] | None = None,
    workers: Workers = NO_WORKERS,
) -> dict[str, Any]:
    """Write `samples.jsonl` and `summary.json` in `folder`, and return the summary.

    `editor` may be a folder of another tool's outputs. With no `judge`, each picture gets the one that suits
    it. `settings` is whatever else identifies the editor: a folder is never resumed under other settings.
    """
    if not records:
        raise DatasetError("There are no records to evaluate. Choose another split, or run `data split`.")
    outputs: FolderOutputs | EditorOutputs
    if isinstance(editor, Path):
        outputs, label = FolderOutputs(editor, records), editor.resolve().name
        identity = {"editor": "a folder of outputs", **(settings or {})}
    else:
        outputs, label = EditorOutputs(editor, folder / "outputs", seed), editor.name
        identity = {"editor": editor.name, "seed": seed, **(settings or {})}
    with exclusive(folder):
        keep_settings(folder / "samples.settings.json", identity, folder / SAMPLES)
        keys = {record.id: _key(record, outputs.version(record)) for record in records}
        done = _keep_current(folder / SAMPLES, keys)
        (folder / SUMMARY).unlink(missing_ok=True)
        waiting = [record for record in records if record.id not in done]
        samples = _samples(waiting, outputs, Judges(device, judge), folder.resolve(), batch_size, workers)
        for sample in track(samples, f"Evaluating {name or label}", len(records), len(done)):
            append_row(folder / SAMPLES, sample | {"key": keys[sample["id"]]})
        head = {"format_version": FORMAT_VERSION, "editor": name or label, "settings": identity}
        summary = head | summarise(read_rows(folder / SAMPLES))
        write_json(folder / SUMMARY, summary)
    return summary


def _key(record: Record, output_version: str) -> str:
    facts = [file_digest(record.image), record.prompt, record.step.to_record(), record.extra.get("box")]
    return hashlib.sha256(json.dumps([*facts, output_version]).encode()).hexdigest()[:16]


def _keep_current(journal: Path, keys: Mapping[str, str]) -> set[str]:
    """Drop the samples whose record or output has changed since, and give the ids of the rest."""
    known = {sample["id"] in keys for sample in read_rows(journal)}
    if known == {False}:
        raise DatasetError(f"{journal.parent} holds the results of another dataset. Choose another folder.")
    done = set()
    with atomic(journal) as draft, draft.open("w", encoding="utf-8") as kept:
        for sample in read_rows(journal):
            if keys.get(sample["id"]) == sample["key"]:
                done.add(sample["id"])
                kept.write(json.dumps(sample, ensure_ascii=False) + "\n")
    return done


def _samples(
    records: Sequence[Record],
    outputs: FolderOutputs | EditorOutputs,
    judges: Judges,
    root: Path,
    size: int,
    workers: Workers,
) -> Iterator[Sample]:
    for start in range(0, len(records), size):
        batch = records[start : start + size]
        pictures = {image: read_photo(image).rgb for image in dict.fromkeys(r.image for r in batch)}
        befores = [pictures[record.image] for record in batch]
        edits = list(zip(batch, befores, outputs.get(batch, befores), strict=True))
        outcomes = workers.call(partial(_judged, judges), edits)
        for (record, _, output), outcome in zip(edits, outcomes, strict=True):
            yield {
                "id": record.id,
                "tag": record.step.tag,
                "prompt": record.prompt,
                "step": record.step.to_record(),
                "image": os.path.relpath(record.image.resolve(), root),
                "output": os.path.relpath(output.path.resolve(), root) if isinstance(output, Output) else None,
                **outcome,
            }


def _judged(judges: Judges, record: Record, before: Pixels, output: Output | Failure) -> dict[str, Any]:
    if isinstance(output, Failure):
        return _failed(output)
    try:
        [measurement] = judges.measure(record, before, [output.pixels])
    except SelectionError as error:
        raise DatasetError(f"Record '{record.id}', field 'box': {error}") from None
    scores = {protocol: verdict(measurement, protocol) for protocol in PROTOCOLS}
    verdicts = {
        protocol: {
            "success": score.success,
            "cause": score.cause,
            "detail": next((check.detail for check in score.checks if check.name == score.cause), ""),
            "checks": {check.name: check.passed for check in score.checks},
        }
        for protocol, score in scores.items()
    }
    strict = scores["strict"]
    return verdicts | {
        "reward": strict.reward,
        "metrics": dict(strict.metrics),
        "models": dict(strict.models),
    }


def _failed(failure: Failure) -> dict[str, Any]:
    outcome = {"success": False, "cause": failure.cause, "detail": failure.detail, "checks": {}}
    return dict.fromkeys(PROTOCOLS, outcome) | {"reward": 0.0, "metrics": {}, "models": {}}
