"""Pip, the test avatar: one toon character with expressions and springs, in either version of VRM.

It is written from the specification and shares no code with the product, whose reader it checks.
"""

from pathlib import Path

from tests.support.avatar import vrm0, vrm1


def write_avatar(path, version):
    """Writes the avatar as VRM 0.x or 1.0, for a `version` of 0 or 1, and returns the path."""
    Path(path).write_bytes({0: vrm0, 1: vrm1}[version].document().to_glb())
    return path
