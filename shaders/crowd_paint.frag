// Lines on the floor, which keep the colour of their legend in sun and shade.
#include "surface.glsl"

void main() {
    pixel = vec4(finish(surface.colour.rgb), 1.0);
}
