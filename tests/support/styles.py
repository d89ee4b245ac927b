"""Two synthetic styles that depend on the music in known ways. They use none of the dancer's moves or features.

"bright" dances with its arms where the sound is bright, and with its legs where it is dull.
"loud" dances with its legs where a song is loud, and with its arms where it is quiet.
"""

import tomllib

import numpy as np
import scipy
import soundfile

from scenes.dancer.counting import ARMS, LEGS, MotionCurves
from scenes.dancer.learning.model import predict
from scenes.dancer.phrases import find_phrases
from tests.support.music import steady_beats, write_groove
from viewer.math.filters import gaussian_smooth
from viewer.motion.control_rig import pose_humanoid
from viewer.motion.humanoid import SIDES
from viewer.motion.keyframes import RIG_FILE
from viewer.music.sound import SAMPLE_RATE
from viewer.progress import no_progress

STYLES = ("bright", "loud")
ARM_POSES = (("low_v", "high_v"), ("wide", "pump"), ("hang", "side"), ("scarecrow", "goalpost"))


def count_edges(song):
    """(counts + 1,) the song times at which each count starts, and the last one ends."""
    phrases = find_phrases(song, no_progress)
    return np.append(np.concatenate([phrase.times[:-1] for phrase in phrases]), phrases[-1].times[-1])


def arm_weights(style, song):
    """(counts,) from 0 where the style uses only the legs, to 1 where it uses only the arms."""
    wave = song.sound.samples().mean(axis=1, dtype=np.float32)
    treble = scipy.signal.sosfilt(scipy.signal.butter(4, 2500, "high", fs=SAMPLE_RATE, output="sos"), wave)
    firsts = np.clip(count_edges(song)[:-1] * SAMPLE_RATE, 0, len(wave) - 1).astype(int)
    whole, high = (
        gaussian_smooth(10 * np.log10(np.add.reduceat(signal**2, firsts) + 1e6), 1.5) for signal in (wave, treble)
    )
    cue = (high - whole + 16) / 2 if style == "bright" else (np.percentile(whole, 90) - whole - 2) * 1.2
    return scipy.special.expit(cue)


def perform_style(style, song, fps, seed=0):
    """A clip of the style. Each bar has one of four arm moves at random, so that not everything is predictable."""
    random, edges = np.random.default_rng(seed), count_edges(song)
    counts = np.interp(np.arange(round(song.duration * fps)) / fps, edges, np.arange(len(edges)))
    arms = np.interp(counts, np.arange(len(edges) - 1) + 0.5, arm_weights(style, song))[:, None]
    legs, swing = 1 - arms, np.cos(np.pi * counts)[:, None]

    rig = tomllib.loads(RIG_FILE.read_text())
    controls = {name: np.zeros((len(counts), 3)) for name in ("pelvis", "chest", "head", "turn")}
    chosen = np.array([[rig["arms"][name] for name in poses] for poses in ARM_POSES], float)
    low, high = gaussian_smooth(chosen[random.integers(4, size=len(edges))[counts.astype(int) // 4]], fps / 5).swapaxes(
        0, 1
    )
    controls["hips"] = legs * (swing * [14, 0, 0] + (np.square(swing) - 1) * [0, 10, 0]) - [0, 4, 0]
    for side, sign in SIDES.items():
        lift = legs * np.square(np.maximum(-sign * swing, 0))
        controls[f"{side}_arm"] = rig["arms"]["low_v"] * legs + arms * (low + (high - low) * (1 + swing) / 2)
        controls[f"{side}_foot"] = [16, 0, 11] + lift * [26, 16, 0]
        controls[f"{side}_ankle"] = [14, 0] + lift * [0, 25]
    return pose_humanoid(controls, fps)


def model_gain(model, dataset, mean):
    """The fraction of the mean predictor's squared error that the model saves."""
    errors = np.zeros(2)
    for pair in dataset:
        expected = predict(model.weights, pair.spectra.astype(np.float32), pair.beat_features).mean()
        errors += [np.square(predicted - pair.targets)[pair.is_valid].sum() for predicted in (expected, mean)]
    return 1 - errors[0] / errors[1]


def style_likeness(dances, style, songs):
    """The correlation, over all counts, between how much each `Dance` favours its arms and how much the style would."""
    danced = np.concatenate([log_arm_leg_ratio(dance, song) for dance, song in zip(dances, songs, strict=True)])
    return np.corrcoef(danced, np.concatenate([arm_weights(style, song) for song in songs]))[0, 1]


def log_arm_leg_ratio(dance, song):
    """(counts,) the logarithm of the arms' speed over the legs', in 3D."""
    edges = count_edges(song)
    limbs = MotionCurves.of(dance.at(np.arange(0, edges[-1], 1 / 30), 0).world_positions(), 30).limbs
    sums = gaussian_smooth(np.add.reduceat(limbs, np.clip(edges[:-1] * 30, 0, len(limbs) - 1).astype(int)), 1.5)
    return np.log(sums[:, ARMS].sum(axis=1) + 1) - np.log(sums[:, LEGS].sum(axis=1) + 1)


def write_song(path, seed, bars=16):
    """A groove whose every four bars are loud or quiet, and bright or dull, with its .beats beside it."""
    random, tempo = np.random.default_rng(seed), 100 + 5 * (seed % 9)
    beats = steady_beats(tempo, 0.3 + (4 * bars - 0.5) * 60 / tempo)
    kinds = np.resize(random.permutation(4), bars // 4).repeat(16)
    wave, rate = soundfile.read(write_groove(path, beats, np.where(kinds % 2, 1, 0.4)))
    dull = scipy.signal.sosfilt(scipy.signal.butter(4, 1200, fs=rate, output="sos"), wave)
    is_bright = np.interp(np.arange(len(wave)) / rate, beats.times, kinds // 2)
    soundfile.write(path, dull + 2.5 * is_bright * np.diff(wave, prepend=0) / 2, rate)
    np.savetxt(path.with_suffix(".beats"), np.column_stack([beats.times, beats.positions]), "%g", "\t")
    return path
