"""A seeded search for a gait's parameters, by CMA-ES. Each generation meets its own draw of ordeals."""

from dataclasses import dataclass, replace

import numpy as np
from cmaes import CMA

from scenes.biped.cadence import FASTEST, SLOWEST
from scenes.biped.controller import Asked
from scenes.biped.simbicon import bearing
from scenes.biped.simbicon.attempt import Attempt, Fell
from scenes.biped.simbicon.gait import Gait, limits_of
from scenes.biped.simbicon.machine import WALK, Machine
from scenes.biped.simbicon.ordeals import ordeals
from viewer.music.beats import NO_BEATS, Beats
from viewer.progress import Progress

POPULATION, DRAWN = 14, 3  # gaits, and ordeals for each, in a generation
SETTLING, WATCHED = 3.5, 3.0  # seconds
FALL = 4.0  # the cost of one in an ordeal
TEMPO_RANGE = 0.11  # either side of a gait's own, that it must also keep
FELT_REACH = 0.42  # metres; a longer one changes nothing, so the search could not tell that a shorter one helps
UNSEARCHED = ("speed", "arms", "elbows")
_NAME = "tried"


@dataclass(frozen=True)
class Aim:
    speed: float  # metres a second
    hardship: float  # as a share of what the paper's walk survives
    grace: float  # the weight of looking like an easy walk
    faith: float  # the weight of staying near the start
    flight: float = 0.0  # the least share of its time with both feet off the ground
    walk: Gait | None = None  # that it must be able to switch to and from


def cost(gait: Gait, aim: Aim, seed: list[int], drawn: int) -> dict[str, float]:
    """Gaits with the same `seed` meet the same ordeals."""
    random, beats = np.random.default_rng(seed), NO_BEATS
    if gait.tempo:
        tempo = np.clip(
            gait.tempo * (1 + random.uniform(-TEMPO_RANGE, TEMPO_RANGE)), FASTEST / 2 + 0.1, 2 * SLOWEST - 0.1
        )
        beats = _song_for(tempo, random.uniform(0, 0.5))
    machine = Machine({_NAME: gait} | ({WALK: aim.walk} if aim.walk else {}))
    try:
        settled, _ = Attempt.begun(machine, gait.planar, Asked(_NAME, beats=beats)).after(SETTLING)
    except Fell as fall:
        return {"falls": FALL * (drawn + 20 - 5 * fall.args[0])}
    try:
        steady, film = settled.after(WATCHED)
    except Fell as fall:
        return {"falls": FALL * (drawn + 15 - 5 * fall.args[0])}
    costs = bearing.faults(film, aim.speed) | (bearing.offbeat(film) if gait.tempo else {}) | {"falls": 0, "ordeals": 0}
    costs |= bearing.earthbound(film, aim.flight) if aim.flight else {}
    costs |= {name: aim.grace * value for name, value in bearing.gracelessness(film, gait.planar).items() if aim.grace}
    if gait.tempo and not gait.planar:  # it serves a planar body too
        try:
            Attempt.begun(machine, True, Asked(_NAME, beats=beats)).after(SETTLING)
        except Fell as fall:
            costs["falls"] += FALL * (2 - fall.args[0])
    choices = ordeals(gait.planar, aim.hardship, aim.speed, aim.walk is not None)
    for index in np.resize(random.permutation(len(choices)), drawn):
        try:
            costs["ordeals"] += choices[index](steady.after(random.uniform(0.02, 1.0))[0])
        except Fell as fall:
            costs["falls"] += FALL * (1 - 0.4 * fall.args[0])
    return costs


def search(start: Gait, aim: Aim, generations: int, daring: float, seed: int, progress: Progress) -> Gait:
    """The mean of the last generations, which is steadier than the best of any one."""
    if start.tempo:  # a foot that is brought down early misses the beat
        start = replace(start, reach=round(max(start.reach, 0.95 * aim.speed * 60 / start.tempo), 3))
    elif aim.hardship > 0.5:
        start = replace(start, reach=min(start.reach, FELT_REACH))
    names, values, details = zip(*(it for it in start.parameters() if it[0] not in UNSEARCHED), strict=True)
    steps, limits = np.array([it.step for it in details]), np.array([limits_of(it) for it in details])

    def gait_at(point: np.ndarray) -> Gait:
        return start.tuned(zip(names, (values + steps * point).round(3).tolist(), strict=True))

    optimiser = CMA(np.zeros(len(names)), daring, seed=seed, population_size=POPULATION)
    means = [np.zeros(len(names))]
    for generation in range(generations):
        progress("Searching", generation / generations)
        told = []
        for point in (optimiser.ask() for _ in range(POPULATION)):
            beyond = np.abs(point - (np.clip(values + steps * point, *limits.T) - values) / steps).sum()
            strayed = aim.faith * np.square(point).mean() + 0.2 * beyond
            told.append((point, strayed + sum(cost(gait_at(point), aim, [seed, generation], DRAWN).values())))
        optimiser.tell(told)
        means.append(optimiser.mean)
    return gait_at(np.mean(means[-1 - generations // 8 :], axis=0))


def _song_for(tempo: float, delay: float) -> Beats:
    """Beats that are stepped at `tempo`, in half or double time if need be."""
    beats = Beats.from_tempo(200, tempo / 2 if tempo > FASTEST else 2 * tempo if tempo < SLOWEST else tempo, 4)
    return Beats(beats.times + delay, beats.positions)
