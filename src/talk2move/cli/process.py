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
        import ctypes

        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 2 * 2**20)
        libc.mallopt(_M_TRIM_THRESHOLD, 16 * 2**20)
        os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
