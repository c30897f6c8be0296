"""Pretrained networks, kept on disk as traced graphs so that later processes need not import transformers.

That import takes longer than all the rest of an edit. The graphs are TorchScript, which torch has deprecated; its
successor, `torch.export`, loads more slowly than transformers does. A graph runs the same kernels as its model.
"""

import hashlib
import inspect
import sys
import warnings
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import constants
from torch import Tensor

from talk2move.devices import fast_dtype
from talk2move.files import atomic, file_digest, write_text
from talk2move.hub import quiet
from talk2move.perception import weights
from talk2move.progress import say

Forward = Callable[..., tuple[Tensor, ...]]
Build = Callable[[], tuple[Forward, tuple[Tensor, ...]]]

_LIBRARIES = ("torch", "transformers", "timm")
_TRACEABLE = sys.version_info < (3, 14)  # torch does not support TorchScript on later Pythons
_DIGEST = ".sha256"
_KEPT = 3  # graphs of one name, so that a few environments can share the folder


class Graph:
    """A function of tensors on one model. `build` loads the model, and gives the function and inputs to trace it on.

    The function must not branch on its inputs' values or sizes. Off the CPU it runs as it is.
    """

    def __init__(self, name: str, model_id: str, device: torch.device, build: Build) -> None:
        self.model_id, self.device, self.dtype = model_id, device, fast_dtype(device)
        self._build, self._folder = build, Path(constants.HF_ASSETS_CACHE, "talk2move", name)

    def __call__(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        forward = self._forward
        # The optimiser would profile the first calls, and then round the later ones differently.
        with torch.inference_mode(), torch.jit.optimized_execution(False):
            return forward(*(tensor.to(self.device) for tensor in inputs))

    @cached_property
    def _forward(self) -> Forward:
        if self.device.type != "cpu" or not _TRACEABLE:
            return self._build()[0]
        with warnings.catch_warnings(action="ignore"):
            return self._load() or self._trace()

    def _load(self) -> Forward | None:
        """Torch would load a file with damaged weights, so a file counts only if it has the digest kept beside it."""
        with suppress(OSError):
            path = self._path()
            if path.with_suffix(_DIGEST).read_bytes() == file_digest(path).encode():
                return torch.jit.load(path)
        return None

    def _trace(self) -> Forward:
        forward, example = self._build()
        # A caller's autocast would be written into the graph, for every later process.
        with torch.no_grad(), torch.autocast("cpu", enabled=False), quiet(without_bars=[]):
            graph = torch.jit.trace(forward, example, check_trace=False)
        try:
            self._save(graph)
        except (OSError, RuntimeError):  # torch reports a full disk as the second
            say(f"Could not write to {self._folder}, so the next start will be as slow as this one.")
        return graph

    def _save(self, graph: Any) -> None:
        path = self._path()
        with atomic(path) as partial:
            graph.save(str(partial))
            write_text(path.with_suffix(_DIGEST), file_digest(partial))
        for old in sorted(self._folder.glob("*.pt"), key=lambda path: path.stat().st_mtime_ns)[:-_KEPT]:
            old.unlink(missing_ok=True)
            old.with_suffix(_DIGEST).unlink(missing_ok=True)

    def _path(self) -> Path:
        """Named after all that decides the graph: the model's files, the precision, the libraries and our code."""
        folder = weights.folder_of(self.model_id)
        files = sorted(folder.iterdir()) if folder else []
        stamps = [(path, path.stat().st_size, path.stat().st_mtime_ns) for path in files]
        code = [file_digest(Path(inspect.getfile(part))) for part in (self._build, weights, Graph)]
        key = repr((self.model_id, stamps, self.dtype, [*map(version, _LIBRARIES)], code))
        return self._folder / f"{hashlib.sha256(key.encode()).hexdigest()[:16]}.pt"
