"""Which records a round of GRPO trains on: the next in a shuffled pass, and some that are worth another visit.

A group teaches only as far as its rewards differ. Once most records always succeed, few do, and a plain pass spends
its rollouts on the rest.
"""

from collections.abc import Sequence

import torch

from talk2move.training.randomness import batch_at, generator

FADING = 0.5  # of a record's weight for each earlier visit, so that one which cannot be learned is let go
UNKNOWN = 1e-30  # the weight of a record without variance, which is drawn only for lack of others


class Curriculum:
    """Records go by their place in the job's list."""

    def __init__(self, records: int, groups: int, revisits: float, seed: int) -> None:
        self._seed, self._again = seed, min(int(revisits * groups), records)
        self._fresh = groups - self._again
        self._weights, self._visits = torch.zeros(records), torch.zeros(records)
        self.state = {"curriculum/weights": self._weights, "curriculum/visits": self._visits} if self._again else {}

    def choose(self, index: int) -> list[int]:
        """The records of round `index`, given all that was noted before it."""
        fresh = batch_at(range(len(self._weights)), self._fresh, index, self._seed)
        if not self._again:
            return fresh
        chance = generator(self._seed, "revisits", index)
        return fresh + torch.multinomial(self._weights.double() + UNKNOWN, self._again, generator=chance).tolist()

    def note(self, records: Sequence[int], rewards: Sequence[Sequence[float]]) -> None:
        """The rewards of each record's group. One that failed to score gives its record no weight."""
        for record, variance in zip(records, torch.tensor(rewards).var(1).nan_to_num(0), strict=True):
            self._weights[record] = variance * FADING ** self._visits[record]
            self._visits[record] += 1
