"""The endless order of a show, and the slow work that readies each turn of it."""

from dataclasses import dataclass

import numpy as np

from viewer.app.building import Built, build
from viewer.app.kiosk.show import Bill
from viewer.app.setup import Setup
from viewer.music.loudness import levelling_gain
from viewer.progress import Progress
from viewer.scene.settings import SEEDS


@dataclass(frozen=True, eq=False)
class Act:
    """One item, ready to play."""

    setup: Setup
    built: Built
    gain: float
    duration: float | None
    caption: str


@dataclass(frozen=True)
class Programme:
    """A position counts the turns since the start, and says all about its own, so a restart loses nothing."""

    bill: Bill
    seed: int

    def item_at(self, position: int) -> int:
        return self._pick(position, len(self.bill.show.items), 0)

    def setup_at(self, position: int, index: int) -> Setup:
        """Of the item `index`, with the seed and the song that it has in that round."""
        item, rounds = self.bill.show.items[index], position // len(self.bill.show.items)
        songs = item.songs()
        song = songs[self._pick(rounds + index, len(songs), 1 + index)] if songs else None
        return self.bill.setup_of(item, (self.seed + rounds) % SEEDS, song)

    def prepare(self, position: int, index: int, progress: Progress) -> Act:
        """Runs in a worker process."""
        item, setup = self.bill.show.items[index], self.setup_at(position, index)
        built = build(setup, progress)
        gain = levelling_gain(built.song.sound) if built.song.sound and not self.bill.show.muted else 0.0
        return Act(setup, built, gain, item.duration, item.caption.replace("{song}", built.song.title))

    def _pick(self, turn: int, count: int, salt: int) -> int:
        """Shuffled, each comes once in a round, and never twice running."""
        rounds, place = divmod(turn, count)
        if not self.bill.show.shuffle or count < 3:
            return place
        order, before = (np.random.default_rng([self.seed, salt, rounds + it]).permutation(count) for it in (1, 0))
        if order[0] == before[-1]:
            order[:2] = order[1::-1]
        return int(order[place])
