"""Where pins with no stated end fall, when the song is no longer counted as it was."""

import numpy as np
import pytest

from scenes.dancer.edits import DanceStep
from scenes.dancer.placement import fit_to_counts, with_ends

# Phrases as release 1b02961 pinned them, and the song time at which each ended.
AT_66_BPM = ["at 29.391 for 4 from 0.483 to 2.783 of stomp_back", "at 33.027 for 8 from 0.617 to 5.333 of finish"], 40.3
AT_132_BPM = [
    "at 0.755 for 1 from 0.467 to 1.017 mirrored of grapevine",
    "at 1.209 for 8 from 0.483 to 4.483 of mambo",
    "at 4.845 for 8 from 0.517 to 4.517 mirrored of jazz_square",
], 8.482  # fmt: skip


def fitted(lines, bpm):
    times = np.arange(0.3, 60, 60 / bpm)
    return [fit_to_counts(pin, times)[0] for pin in with_ends([*map(DanceStep.parse, lines)], times)]


@pytest.mark.parametrize("bpm", [66, 132])
@pytest.mark.parametrize(("lines", "end"), [AT_66_BPM, AT_132_BPM])
def test_a_pinned_phrase_keeps_its_seconds_at_half_or_double_the_tempo(lines, end, bpm):
    *_, before, last = fitted(lines, bpm)
    assert (before.until, last.until) == pytest.approx((last.time, end), abs=0.01)


@pytest.mark.parametrize(
    ("lines", "bpm"),
    [
        (["at 0.3 for 8 from 0.5 to 7.0 of hello", "at 11.209 for 8 from 0.5 to 7.0 of wake"], 88),
        (["at 16.3 for 4 from 0.5 to 2.5 of spin", "at 20.3 for 4 from 0.5 to 2.5 of spin"], 120),
    ],
)
def test_pins_that_were_made_apart_keep_their_counts(lines, bpm):
    assert [step.counts for step in fitted(lines, bpm)] == [DanceStep.parse(line).counts for line in lines]
