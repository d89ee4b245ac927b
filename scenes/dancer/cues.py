"""Puts given motion on given counts: an opening, a hit, a held pose, or the steps of an earlier phrase.

Each routine takes a reward off a phrase's `costs` (counts, marks), in place. Matching then finds the way in and out.
"""

import numpy as np

from scenes.dancer.database import MotionDatabase
from scenes.dancer.direction import HeldPose
from scenes.dancer.marks import MAX_SEGMENT_COUNTS, NO_POSE
from scenes.dancer.phrases import Phrase

# Costs and rewards for each count:
FORBIDDEN_COST = 30.0
ROLE_REWARD = 5.0  # for an opening or a hit in its place
IMPACT_REWARD = 1.2  # for each unit of speed and of expression in the mocap that starts a hit
POSE_REWARD = 16.0  # for holding a pose in its place, and for each unit of its score
ARRIVAL_REWARD = (
    40.0  # for the count that arrives in it, which pays for the whole way in: the hold may be a phrase away
)
REPRISE_REWARD = 5.0


def cue_only_costs(database: MotionDatabase) -> np.ndarray:
    """The costs (marks,) that forbid holds and moves with a role. Each is given back on its cue."""
    has_role = database.per_mark([bool(take.role) for take in database.takes])
    return FORBIDDEN_COST * (database.marks["is_hold"] | has_role)


def add_role_rewards(costs: np.ndarray, database: MotionDatabase, phrase: Phrase, role: str) -> None:
    """Favours an "opening" or a "hit" from the first "one". Mocap, having no roles, hits with its boldest."""
    marks, one = database.marks, phrase.pickup
    has_role = database.per_mark([take.role == role and not take.basic for take in database.takes])
    in_role = np.flatnonzero(has_role & (one + marks["phase"] < len(phrase)))
    costs[one + marks["phase"][in_role], in_role] -= FORBIDDEN_COST + ROLE_REWARD
    if role == "hit":
        impacts = np.minimum(marks["features"][:, 0], 2) + marks["expression"] * marks["beat_strength"]
        costs[one : one + 2] -= IMPACT_REWARD * impacts * (marks["period"] > 0)


def add_pose_rewards(costs: np.ndarray, database: MotionDatabase, pose: HeldPose, first_count: int) -> None:
    """Favours arriving in a pose on time, and holding it. The phrase starts on the song's `first_count`."""
    marks, since = database.marks, np.arange(len(costs)) + first_count - pose.counts.start
    if not len(rows := np.flatnonzero((since >= -MAX_SEGMENT_COUNTS) & (since < len(pose.counts)))):
        return
    is_fit = database.per_mark([take.role == pose.role or not take.is_keyframed for take in database.takes])
    columns = np.flatnonzero(is_fit & (marks["is_hold"] | (marks["since_pose"] != NO_POSE)))
    since, posed = since[rows, None], marks[columns]
    is_due = (posed["since_pose"] == since) | (posed["is_hold"] & (since >= 0))
    refunds = FORBIDDEN_COST * (posed["is_hold"] | (posed["period"] == 0))
    is_basic = np.array([take.basic for take in database.takes])[posed["take"]]
    arrival_rewards = ARRIVAL_REWARD + POSE_REWARD * (posed["pose_score"] - is_basic)
    rewards = np.select([since >= 0, since == -1], [POSE_REWARD, arrival_rewards])
    rewarded = costs[np.ix_(rows, columns)] - is_due * (refunds + rewards)
    is_held = is_due & (since >= 0)  # there all poses cost the same, so that nothing tempts the dancer to change
    lowest = rewarded.min(axis=1, keepdims=True, initial=np.inf, where=is_held)
    costs[np.ix_(rows, columns)] = np.where(is_held, lowest, rewarded)


def add_reprise_rewards(costs: np.ndarray, phrase: Phrase, earlier: Phrase, danced: np.ndarray) -> None:
    """Favours the marks that were `danced` in an `earlier` phrase, on the same counts from the first "one"."""
    danced = danced[earlier.pickup :][: len(phrase) - phrase.pickup]
    costs[phrase.pickup + np.arange(len(danced)), danced] -= REPRISE_REWARD
