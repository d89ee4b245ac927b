"""Moves that a test keys for itself, and built-in ones as plain test motion."""

from viewer.motion.control_rig import pose_humanoid
from viewer.motion.humanoid import BONE
from viewer.motion.key_curves import move_controls
from viewer.motion.keyframes import built_in_moves, read_moves
from viewer.motion.performing import perform_move

FPS = 60
FRAMES_PER_BEAT = 30  # at the style's tempo


def posed_routine(routine, tempo, fps):
    """A clip of basic moves exactly as they are keyed. Unlike a performance, it repeats and mirrors to the frame."""
    entries = (entry.partition(" ") for entry in routine)
    moves = [built_in_moves()[name].mirror() if mirrored else built_in_moves()[name] for name, _, mirrored in entries]
    return pose_humanoid(move_controls(moves, tempo, fps), fps)


def keyed(folder, counts, beats=4, more=""):
    """The move of a count sheet. `more` is TOML that follows it."""
    file = folder / f"style{len(list(folder.iterdir()))}.toml"
    file.write_text(f'tempo = 120\ndrive = 0.7\n[move]\nbeats = {beats}\ncounts = """\n{counts}\n"""\n{more}')
    return read_moves([file])["move"]


class Danced:
    """A count sheet as it is performed, looked up by bone and beat."""

    def __init__(self, folder, counts, beats=4, more=""):
        self.performance = perform_move(keyed(folder, counts, beats, more), FPS)
        self.pose = self.performance.clip.world_pose()

    def frames(self, beat, until=None):
        first = round(self.performance.count_frames[0] + beat * FRAMES_PER_BEAT)
        return first if until is None else slice(first, self.frames(until))

    def position(self, bone, beat, until=None):
        return self.pose.positions[self.frames(beat, until), BONE[bone]]

    def rotation(self, bone, beat, until=None):
        return self.pose.rotations[self.frames(beat, until), BONE[bone]]
