"""Performs and marks every built-in move, into assets/moves/marks.npz.

python -m tools.index_moves
"""

from scenes.dancer.move_index import write_marks
from viewer.motion.keyframes import built_in_moves

if __name__ == "__main__":
    write_marks(built_in_moves().values())
