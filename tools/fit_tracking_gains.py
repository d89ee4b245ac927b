"""Prints tracking gains that suit the built-in walk and the given ones, as `assets/biped/tracking/gains.toml` has them.

python -m tools.fit_tracking_gains WALK... [--generations N] [--seed N]
"""

import argparse
from itertools import islice
from pathlib import Path

import numpy as np

from scenes.biped.tracking.gains import TrackingGains
from scenes.biped.tracking.reference import builtin_cycle, read_cycle
from scenes.biped.tracking.search import search_gains

if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("walks", nargs="*", type=Path)
    parser.add_argument("--generations", type=int, default=55)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    cycles = [builtin_cycle(), *map(read_cycle, arguments.walks)]
    search = search_gains(cycles, planar=False, start=TrackingGains(), seed=arguments.seed, trial_count=len(cycles))
    means = list(islice(search, arguments.generations))
    print("# From the search in docs/biped/tracking.md, which also credits the mocap.")
    for name, value in zip(TrackingGains._fields, np.mean(means[-1 - len(means) // 10 :], axis=0), strict=True):
        print(f"{name} = {value:.3f}")
