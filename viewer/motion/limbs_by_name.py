"""Finds a humanoid's arms and legs from the names that rigs commonly use."""

import re

from viewer.motion.humanoid import SIDES, BoneMap
from viewer.motion.skeleton import Skeleton

# Each limb from its end inwards, the surest name first. Rigs disagree about the later ones: a "leg" or a
# "shoulder" is whichever bone is still missing. CMU bends the wrist at "fingerbase", just below "hand".
_LIMBS = (
    {
        "Hand": ("fingerbase", "hand", "wrist"),
        "LowerArm": ("forearm", "lowerarm", "lowarm", "elbow", "radius"),
        "UpperArm": ("upperarm", "uparm", "armupper", "humerus", "shldr", "arm", "shoulder"),
    },
    {
        "Foot": ("ankle", "foot"),
        "LowerLeg": ("lowerleg", "lowleg", "shin", "calf", "knee", "tibia", "leg"),
        "UpperLeg": ("upperleg", "upleg", "thigh", "femur", "hip", "leg"),
    },
)
_WORDS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
_SIDE_WORDS = {"l": "left", "left": "left", "r": "right", "right": "right"}


def name_words(name: str) -> list[str]:
    """Lower-case words with no namespace or numbers: "mixamorig:LeftUpLeg" is left, up, leg."""
    return [word.lower() for word in _WORDS.findall(name.rpartition(":")[2])]


def limbs_by_name(skeleton: Skeleton) -> BoneMap | None:
    words = [name_words(name) for name in skeleton.names]
    prefix = _shared_prefix(words)
    parts = [_side_and_part(each[len(prefix) :] if each[: len(prefix)] == prefix else each) for each in words]
    bones: BoneMap = {}
    for side in SIDES:
        for limb in _LIMBS:
            found = _find_limb(skeleton, [part if its_side == side else "" for its_side, part in parts], limb)
            if found is None:
                return None
            bones |= {side + bone: joint for bone, joint in found.items()}
    return bones


def _find_limb(skeleton: Skeleton, parts: list[str], limb: dict[str, tuple[str, ...]]) -> BoneMap | None:
    found: BoneMap = {}
    among = list(range(len(skeleton)))
    for bone, aliases in limb.items():
        joint = next((joint for alias in aliases for joint in among if parts[joint] == alias), None)
        if joint is None:
            return None
        found[bone] = joint
        among = skeleton.lineage(joint)[:-1]
    return found


def _shared_prefix(words: list[list[str]]) -> list[str]:
    """The words that most names start with, such as a character's name."""
    prefix: list[str] = []
    for word in words[len(words) // 2]:
        if sum(each[: len(prefix) + 1] == [*prefix, word] for each in words) < 0.75 * len(words):
            break
        prefix.append(word)
    return prefix


def _side_and_part(words: list[str]) -> tuple[str | None, str]:
    for index, word in enumerate(words):
        if word in _SIDE_WORDS:
            return _SIDE_WORDS[word], "".join(words[index + 1 :] or words[:index])
    joined = "".join(words)  # the side runs into the name, as in "lfemur"
    for word in ("left", "right", "l", "r"):
        if joined.startswith(word):
            return _SIDE_WORDS[word], joined.removeprefix(word)
    return None, joined
