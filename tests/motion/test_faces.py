import numpy as np
import pytest

from viewer.motion.face import FaceTrack, merge_faces

OWN = {"aa": 0.8, "ih": 0.1, "blink": 1.0, "lookleft": 0.2, "happy": 0.5}


@pytest.mark.parametrize(
    ("tracked", "replaced"),
    [
        (None, ""),
        ({"oh": 0.0}, "aa ih"),
        ({"jawopen": 0.3, "eyeblinkleft": 0.0}, "aa ih blink"),
        ({"blinkright": 1.0, "eyelookupleft": 0.1}, "blink lookleft"),
        ({"mouthsmileleft": 0.4}, "aa ih happy"),
        ({"sad": 1.0}, "happy"),
        ({"ears": 1.0, "ohdear": 1.0}, ""),
    ],
)
def test_a_tracked_face_wins_only_the_groups_that_it_has(tracked, replaced):
    kept = {name: weight for name, weight in OWN.items() if name not in replaced.split()}
    assert merge_faces(OWN, tracked) == kept | (tracked or {})


def test_a_track_can_drop_the_expressions_that_it_never_uses():
    track = FaceTrack(("aa", "blink"), 1, np.array([[0, 0], [0, 1.0]])).without_unused()
    assert track.at(0.5) == {"blink": 0.5}
