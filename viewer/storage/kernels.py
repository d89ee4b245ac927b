"""Decorators that compile numeric functions with numba, and store the machine code in Beatstage's cache."""

import threading
from collections.abc import Callable
from typing import Any

import numba

from viewer.storage.cache import cached_folder, source_digest

_CONFIG: Any = numba.config
_CONFIG_LOCK = threading.Lock()  # a scene's modules may be imported by a thread


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function that releases the GIL. Fast maths may reorder its sums, but repeatably on one machine."""
    return _compile(function, nogil=True)


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiles a function for other kernels' inner loops. It counts no references, so it cannot allocate arrays."""
    return _compile(function, _nrt=False)


def _compile(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    # Numba's cache notices edits only to a kernel's own file, though imported kernels and constants are compiled in.
    # So each digest of all that source gets a folder of its own. Numba reads CACHE_DIR as it wraps the function.
    folder = cached_folder(f"kernels-{source_digest(function.__module__)}")
    with _CONFIG_LOCK:
        previous, _CONFIG.CACHE_DIR = _CONFIG.CACHE_DIR, str(folder)
        try:
            return numba.njit(function, cache=True, fastmath=True, error_model="numpy", **options)
        finally:
            _CONFIG.CACHE_DIR = previous
