"""Watching GRPO on held-out training records, and keeping the adapter that did best on them."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from statistics import fmean
from typing import Any

from talk2move.backbones import lora
from talk2move.data.judging import Judges
from talk2move.data.records import Record
from talk2move.errors import SelectionError
from talk2move.imaging.photo import read_photo
from talk2move.imaging.regions import Pixels
from talk2move.judge.verdict import verdict
from talk2move.training.inference import edit_share
from talk2move.training.metrics import Row, read_metrics
from talk2move.training.recipe import Job
from talk2move.training.rollouts import scored
from talk2move.training.run import Run
from talk2move.training.scoring import Scorer

BEST = "best.safetensors"


def kept_round(rows: Sequence[Mapping[str, Any]]) -> int:
    """From a job's metrics, the round whose adapter is kept. 0 is the cold start."""
    validated = [row for row in reversed(rows) if "validation_reward" in row]
    return max(validated, key=lambda row: row["validation_reward"], default=rows[-1])["step"]


class Validator:
    """Best means the highest mean of the reward that is being trained; the later one in a tie."""

    def __init__(self, run: Run, job: Job) -> None:
        self.records = run.records.validation(job)
        self._run, self._settings, self._folder = run, job.settings, run.layout.grpo(job.name)

    def review(self, done: int) -> Row:
        if done % self._settings.validate_every and done != self._settings.rounds:
            return {}
        team = self._run.team
        edits = list(edit_share(self._run, team.even_share(self.records)))
        scorer = None if self._settings.reward == "spatial" else self._run.scorer(self._settings)
        outcomes = self._run.workers.call(partial(_judged, self._run.judges, scorer), edits)
        shares = team.gather({record.id: outcome for (record, _), outcome in zip(edits, outcomes, strict=True)})
        rewards, successes = zip(*{k: v for share in shares for k, v in share.items()}.values(), strict=True)
        known = [reward for reward in rewards if not math.isnan(reward)]
        reward = fmean(known) if known else math.nan
        if team.leads:
            earlier = (row.get("validation_reward", -math.inf) for row in read_metrics(self._folder))
            if reward >= max(earlier, default=-math.inf):
                lora.export(self._run.backbone, self._folder / BEST)
        return {"validation_reward": reward, "validation_accuracy": fmean(successes)}


def _judged(judges: Judges, scorer: Scorer | None, record: Record, picture: Pixels) -> tuple[float, bool]:
    """The reward, which is the judge's own if there is no `scorer`, and whether the edit passes."""
    try:
        [measured] = judges.measure(record, read_photo(record.image).rgb, [picture])
    except SelectionError:
        score = None
    else:
        score = verdict(measured)
    if scorer is None:
        return (score.reward, score.success) if score else (math.nan, False)
    [reward], _ = scored(scorer(record), [picture])
    return reward, bool(score and score.success)
