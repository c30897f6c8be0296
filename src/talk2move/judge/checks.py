"""A check, and the soft credit that it gives towards a reward."""

import math
from dataclasses import dataclass

CAUSES = (
    "object",
    "identity",
    "duplicate",
    "camera",
    "direction",
    "distance",
    "destination",
    "rotation",
    "scale",
    "position",
    "room",
    "background",
    "quality",
)
IDLE_CREDIT = 0.05  # for doing nothing: more than for going the wrong way or destroying the object
LEAST_CREDIT = 0.01


@dataclass(frozen=True)
class Check:
    name: str  # one of CAUSES
    passed: bool | None  # None: it could not be measured, which is never a pass
    detail: str
    credit: float = 1.0  # from 0 to 1
    asked: bool = False  # part of what the sentence asks for; the others are gates on what must not change

    def to_record(self) -> dict[str, str | bool | None]:
        return {"name": self.name, "passed": self.passed, "detail": self.detail}


def gate(name: str, value: float, limit: float, detail: str) -> Check:
    """`value` may not pass `limit`. The credit is 2/3 there, and goes on falling without reaching 0."""
    return Check(name, bool(value <= limit), detail, float(1 / (1 + (value / limit) ** 2 / 2)))


def aim(name: str, passed: bool, error: float, idle_error: float, detail: str) -> Check:
    """Credit for closing the gap: 1 with no error, and IDLE_CREDIT with the error of doing nothing."""
    progress = 1 - error / max(idle_error, 1e-6)
    gained = IDLE_CREDIT + (1 - IDLE_CREDIT) * progress if progress > 0 else IDLE_CREDIT / math.sqrt(1 - progress)
    return Check(name, bool(passed), detail, float(gained), asked=True)


def unmeasurable(name: str, detail: str) -> Check:
    return Check(name, None, f"not measurable: {detail}", LEAST_CREDIT, asked=True)
