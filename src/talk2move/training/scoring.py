"""A recipe's reward, applied to the rollouts of a record."""

from functools import cache, partial
from typing import Any

from talk2move.data.judging import Judges
from talk2move.data.records import Record
from talk2move.errors import RecipeError
from talk2move.imaging.photo import read_photo
from talk2move.imaging.regions import Pixels
from talk2move.judge.rewards import load_reward, reward
from talk2move.language.loading import load_chat
from talk2move.training.rollouts import Score


class Scorer:
    def __init__(self, name: str, model: str | None, server: str | None, device: str) -> None:
        self._arguments, self._judges, chat = (name, model, server, device), Judges(device), None
        if name == "vlm":
            if not model:
                raise RecipeError('The "vlm" reward needs a vision-language model. Set grpo.reward_model.')
            chat = load_chat(model, server, device)
        self._other = None if name == "spatial" else load_reward(name, chat=chat)

    def __call__(self, record: Record) -> Score:
        return partial(self._score, record, read_photo(record.image).rgb)

    def __reduce__(self) -> tuple[Any, ...]:
        """A worker process loads the reward for itself, once."""
        return _loaded, self._arguments

    def _score(self, record: Record, before: Pixels, afters: list[Pixels]) -> list[float]:
        if self._other:
            return self._other(before, afters, (record.step,), record.prompt)
        return [reward(measured) for measured in self._judges.measure(record, before, afters)]


@cache
def _loaded(name: str, model: str | None, server: str | None, device: str) -> Scorer:
    return Scorer(name, model, server, device)
