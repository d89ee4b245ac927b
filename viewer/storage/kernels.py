"""Compiles numeric loops once, into the cache."""

from collections.abc import Callable
from typing import Any

import numba

from viewer.storage.cache import cache_folder

numba.config.CACHE_DIR = str(cache_folder() / "kernels")  # type: ignore[attr-defined]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """It lets go of the GIL. Its sums may be reordered, but always in the same way on one machine."""
    return numba.njit(function, cache=True, nogil=True, fastmath=True, error_model="numpy")


def inner_kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """For one that other kernels call in their loops. It can make no array, and so need not count references to any."""
    options: dict[str, Any] = {"cache": True, "fastmath": True, "error_model": "numpy", "_nrt": False}
    return numba.njit(function, **options)
