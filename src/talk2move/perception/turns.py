"""Turns in space, in an object's own frame: x leaves through its front, y through its left side, z upward."""

import math
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

Turn = NDArray[np.float64]  # (3, 3): transpose(pose before) @ pose after, where a pose maps object to camera
OwnAxis = Literal["x", "y", "z"]

# Clockwise is as seen from the front, from the object's right and from above.
CLOCKWISE: dict[OwnAxis, tuple[int, int, int]] = {"x": (-1, 0, 0), "y": (0, 1, 0), "z": (0, 0, -1)}


def turn_about(axis: OwnAxis, clockwise_degrees: float) -> Turn:
    return cv2.Rodrigues(np.radians(clockwise_degrees) * np.array(CLOCKWISE[axis], float))[0]


def degrees_between(first: Turn, second: Turn) -> float:
    """The smallest turn that takes one to the other, from 0 to 180."""
    return math.degrees(math.acos(min(max((np.vdot(first, second) - 1) / 2, -1), 1)))


def nearest_axis(turn: Turn) -> tuple[OwnAxis, float]:
    """The axis, and the clockwise degrees about it, that describe a turn best."""
    vector = np.degrees(cv2.Rodrigues(turn)[0].ravel())
    about = {axis: float(vector @ direction) for axis, direction in CLOCKWISE.items()}
    return max(about.items(), key=lambda item: abs(item[1]))
