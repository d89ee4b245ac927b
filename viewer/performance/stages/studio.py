"""The studio: a grid in a pool of steady light, for checking mocap. It takes only a tint from a palette."""

from dataclasses import replace

import numpy as np

from viewer.kit.stages import studio_lighting, studio_scenery
from viewer.performance.stages.context import StageContext, as_vector
from viewer.performance.stages.palettes import PALETTES
from viewer.scene.frame import Frame, Light

OWN_PALETTE = "ice"  # whose wash the studio's own blues stand for
FRONT_YAW = 0.3  # radians; puts the key light 40 degrees to the audience's left
FILL = Light((0.45, 0.1, 0.9), (0.2, 0.21, 0.24))  # from beside the camera, for a face that is turned from the key


def studio_frame(context: StageContext) -> Frame:
    area, lighting = context.area, studio_lighting(FRONT_YAW, *context.bounding_sphere)
    tint = context.palette[0, 0] / PALETTES[OWN_PALETTE][0, 0]
    tint = 0.25 + 0.75 * tint / tint.mean()
    models = studio_scenery(as_vector(area.centre), float(np.hypot(*area.half_size)), area.height, as_vector(tint))
    rim = replace(lighting.rim, colour=as_vector(tint * lighting.rim.colour))
    return Frame(lighting=replace(lighting, fill=FILL, rim=rim), models=models, floor_reflection=True)
