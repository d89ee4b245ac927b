"""Compiles numeric loops once, into the cache."""

import threading
from collections.abc import Callable
from typing import Any

import numba

from viewer.storage.cache import cached_folder
from viewer.storage.sources import source_digest

_CONFIG: Any = numba.config
_CONFIG_LOCK = threading.Lock()  # a scene's modules may be imported by a thread


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """It lets go of the GIL. Its sums may be reordered, but always in the same way on one machine."""
    return _compiled(function, nogil=True)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For one that other kernels call in their loops. It can make no array, and so need not count references to any."""
    return _compiled(function, _nrt=False)


def _compiled(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    """Numba's cache notices edits to a kernel's own file alone, though its code holds the kernels and constants that it
    imports. So each state of all that source has a folder of its own, which numba takes as it wraps the function."""
    folder = cached_folder(f"kernels-{source_digest(function.__module__)}")
    with _CONFIG_LOCK:
        usual, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(folder)
        try:
            return numba.njit(function, cache=True, fastmath=True, error_model="numpy", **options)
        finally:
            _CONFIG.CACHE_DIR = usual
