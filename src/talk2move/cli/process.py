"""Settings of the whole process, which the command may choose and a library may not."""

import atexit
import gc
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # from glibc's malloc.h


@contextmanager
def little_collecting() -> Iterator[None]:
    """The model libraries make a million lasting objects. Sweeping them, on import and at exit, takes seconds."""
    usual = gc.get_threshold()
    gc.set_threshold(20_000, 100, 100)
    atexit.register(gc.freeze)
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def keep_memory_level() -> None:
    """For a long run over photos of many shapes. Call it before torch is imported.

    Torch keeps kernels for each shape that it meets. And once glibc has freed a large block, it takes the later ones
    from its heap, where the gaps between them add up. A fixed threshold gives each its own mapping, and huge pages
    win back most of the time that fresh mappings cost.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE", "LRU_CACHE"):
        os.environ.setdefault(f"{cache}_CAPACITY", "64")
    if platform.libc_ver()[0] == "glibc":
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    _set_thresholds(mapped=2 * 2**20, returned=16 * 2**20)


def reuse_memory() -> None:
    """For training, where each step frees what the next one needs. Memory given back must be faulted in again."""
    _set_thresholds(mapped=32 * 2**20, returned=2**30)


def _set_thresholds(mapped: int, returned: int) -> None:
    """In bytes: the least block that gets its own mapping, and the least free heap that goes back to the system."""
    if platform.libc_ver()[0] == "glibc":
        import ctypes

        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, mapped)
        libc.mallopt(_M_TRIM_THRESHOLD, returned)
