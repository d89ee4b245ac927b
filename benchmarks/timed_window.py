"""Runs `beatstage ARGUMENTS...` for SECONDS from the scene's first frame, and prints when each frame was shown."""

import json
import sys
import time


def main(seconds: float, argv: list[str]) -> int:
    from scenes import SCENES
    from viewer.app.cli import run
    from viewer.app.session import Session

    frame_times: list[float] = []
    update = Session.update

    def timed_update(session: Session, now: float) -> None:
        if session.host.scene is not None:  # so the frame that has just ended showed it
            frame_times.append(time.time())
            if frame_times[-1] >= frame_times[0] + seconds:
                raise KeyboardInterrupt
        update(session, now)

    Session.update = timed_update
    status = run(SCENES, argv)
    print(json.dumps(frame_times))
    return status


if __name__ == "__main__":
    main(float(sys.argv[1]), sys.argv[2:])
