"""Runs `beatstage ARGUMENTS...` for SECONDS from the scene's first frame, and prints when each frame was shown."""

import json
import sys
import time


def main(seconds: float, words: list[str]) -> int:
    from scenes import SCENES
    from viewer.app.cli import run
    from viewer.app.session import Session

    shown: list[float] = []
    update = Session.update

    def timed_update(session: Session, now: float) -> None:
        if session.stage.scene is not None:  # so the frame that has just ended showed it
            shown.append(time.time())
            if shown[-1] >= shown[0] + seconds:
                raise KeyboardInterrupt
        update(session, now)

    Session.update = timed_update
    status = run(SCENES, words)
    print(json.dumps(shown))
    return status


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
