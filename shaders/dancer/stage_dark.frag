// The darkness round the dancer's stage.
#include "surface.glsl"
#include "light_wall.glsl"

void main() {
    pixel = vec4(finish(STAGE_BLACK), 1.0);
}
