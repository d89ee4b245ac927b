"""The state machine, the feedback, and the footfalls against the beat, drawn."""

import numpy as np

from scenes.biped.rig import FEET
from scenes.biped.simbicon import memory as at
from scenes.biped.simbicon.gait import Gait
from scenes.biped.simbicon.machine import LONGEST_WAIT, Machine, behaviour_of
from scenes.biped.simbicon.sliders import title_of
from scenes.biped.snapshot import Snapshot
from viewer.kit.diagrams import CORAL, CYAN, GOLD, MUTED, WHITE, Card, Drawing, fade
from viewer.math.ground import to_ground

ON_THE_BEAT, SHOWN = 70.0, 200.0  # milliseconds
USUAL_WAIT = 0.25  # seconds, over which the bar of a state that waits for the foot fills


def explanation(machine: Machine, now: Snapshot) -> Drawing:
    drawing, gait, memory = Drawing(), machine.gait(now.memory, now.asked), now.memory
    card = drawing.card(title_of(behaviour_of(machine.name(memory))))
    _states(card, gait, now)
    way = np.exp(1j * memory[at.HEADING])
    ankle, hips = complex(to_ground(now.places[FEET[int(memory[at.STANCE])]])), complex(to_ground(now.root))
    card.legend(CYAN, "Hips ahead of ankle, d", f"{((hips - ankle) / way).real:+.2f} m")
    card.text("     Their speed, v", f"{(to_ground(now.velocity) / way).real:+.2f} m/s")
    if not len(now.slabs):
        drawing.strokes(ankle, hips, CYAN, 0.025)
        drawing.dots(hips, CYAN, 0.035)
        if now.asked.velocity:
            drawing.arrow(hips, hips + now.asked.velocity, fade(WHITE, 0.8), 0.04)
    if gait.tempo and len(now.asked.beats) > 1:
        _footfalls(drawing.card("Footfalls"), 1000 * memory[at.LATENESSES])
    return drawing


def _states(card: Card, gait: Gait, now: Snapshot) -> None:
    """Numbered as in the paper: the left foot's step, and then the right's."""
    memory, count = now.memory, len(gait.states)
    current, span = int(memory[at.STATE]) + count * (1 - int(memory[at.STANCE])), memory[at.ENDS] - memory[at.ENTERED]
    done = (now.time - memory[at.ENTERED]) / (span if span < LONGEST_WAIT - 1e-6 else USUAL_WAIT)
    chart = card.chart(26, (0, 2 * count), (0, 1))
    for index in range(2 * count):
        chart.box((index + 0.03, index + 0.97), (0, 1), fade(GOLD, 0.3) if index == current else fade(WHITE, 0.08))
    chart.box((current + 0.03, current + 0.03 + 0.94 * min(max(done, 0), 1)), (0, 1), fade(GOLD, 0.45))
    for index in range(2 * count):
        chart.label(str(index), index + 0.5, 0.5, WHITE if index == current else MUTED)
    waits = gait.states[current % count].seconds is None
    card.text(f"{('Left', 'Right')[current // count]} foot", "until it lands" if waits else f"for {span:.2f} s")


def _footfalls(card: Card, latenesses: np.ndarray) -> None:
    """In milliseconds, the latest first."""
    ages = np.flatnonzero(latenesses < 1000 * at.UNKNOWN)
    chart = card.chart(64, (len(latenesses) - 0.4, -0.6), (-SHOWN, SHOWN))
    chart.box(chart.xs, (-ON_THE_BEAT, ON_THE_BEAT), fade(GOLD, 0.14))
    chart.line(chart.xs, (0, 0), fade(GOLD, 0.6), 1)
    is_on = np.abs(latenesses[ages]) <= ON_THE_BEAT
    chart.dots(ages[is_on], latenesses[ages[is_on]], WHITE, 3.5)
    chart.dots(ages[~is_on], latenesses[ages[~is_on]], CORAL, 4, outline=2)
    card.text("After the beat", f"{latenesses[0]:+.0f} ms" if len(ages) else "")
