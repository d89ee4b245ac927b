// The studio's walls, which show only the haze.
#include "surface.glsl"
#include "haze.glsl"

void main() {
    pixel = vec4(finish(surface.colour.rgb * haze()), 1.0);
}
