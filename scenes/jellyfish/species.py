"""The kinds of jellyfish. Lengths are in radii of the bell, and colours in linear light."""

from dataclasses import dataclass

from viewer.scene.frame import Colour


@dataclass(frozen=True)
class Species:
    name: str
    height: float  # of the bell
    lobes: int  # around its margin, and as many rays
    tentacles: int
    reach: float  # their length
    arms: float  # the length of the four oral arms
    frill: float  # their width
    skin: Colour
    marking: Colour
    glow: Colour  # of the margin and the tentacles
    stripes: float = 0.0  # from 0 to 1, each: how strongly the bell has that marking
    clover: float = 0.0
    spots: float = 0.0
    canals: float = 0.0


NETTLE = Species(
    "sea nettle", 0.8, 16, 24, 7.0, 5.6, 0.26, (1.4, 0.42, 0.05), (1, 0.07, 0.015), (1.2, 0.55, 0.16), stripes=1
)
MOON = Species(
    "moon", 0.56, 8, 72, 1.5, 1.9, 0.2, (0.2, 0.42, 1.3), (1.5, 0.3, 0.9), (0.55, 0.75, 1), clover=1, canals=0.7
)
STINGER = Species(
    "mauve stinger", 0.95, 16, 8, 8.0, 3.8, 0.28, (1.1, 0.12, 0.8), (1.6, 0.7, 1), (1, 0.36, 0.7), spots=1, clover=0.4
)
CRYSTAL = Species("crystal", 0.72, 24, 36, 5.2, 1.0, 0.14, (0.05, 0.6, 0.8), (0.4, 0.9, 1), (0.2, 1, 0.7), canals=1)

SPECIES = (NETTLE, MOON, STINGER, CRYSTAL)
_CAST = (NETTLE, MOON, STINGER, NETTLE, CRYSTAL, MOON, NETTLE, STINGER, MOON, CRYSTAL)


def species_of(index: int, only: str) -> Species:
    """For the jellyfish of that number. `only` is a species' name, or anything else for a mix."""
    return next((each for each in SPECIES if each.name.endswith(only)), _CAST[index % len(_CAST)])
