"""`beatstage ARGUMENTS...`, with the number of living OpenGL objects noted each second in BEATSTAGE_HOME/gl.

A spawned process imports its parent's main module, so the counting reaches the process that draws.
"""

import os
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import moderngl

MAKERS = "buffer texture depth_texture renderbuffer depth_renderbuffer framebuffer program _vertex_array sampler"
living: list[Any] = []
lock = threading.Lock()


def counted(make: Callable[..., Any]) -> Callable[..., Any]:
    def make_and_count(*arguments: Any, **options: Any) -> Any:
        made = make(*arguments, **options)
        with lock:
            living.append(made)
        return made

    return make_and_count


def report() -> None:
    while True:
        time.sleep(1)
        with lock:
            living[:] = [each for each in living if not isinstance(each.mglo, moderngl.InvalidObject)]
        if living:
            with Path(os.environ["BEATSTAGE_HOME"], "gl").open("a") as file:
                print(time.time(), len(living), file=file)


for name in MAKERS.split():
    setattr(moderngl.Context, name, counted(getattr(moderngl.Context, name)))
threading.Thread(target=report, daemon=True).start()

if __name__ == "__main__":
    from main import main

    sys.exit(main())
