// Lines on the floor. They are unlit, so that they match their legend in sun and shade alike.
#include "surface.glsl"

void main() {
    pixel = vec4(finish(surface.colour.rgb), 1.0);
}
