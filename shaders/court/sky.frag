// A clear sky: a gradient from the horizon's colour to blue.
#include "surface.glsl"
#include "horizon.glsl"

void main() {
    float elevation = max(normalize(surface.position - eye).y, 0.0);
    vec3 light = mix(HORIZON_COLOUR, vec3(0.1, 0.26, 0.68), min(elevation / (0.13 + 0.8 * elevation), 1.0));
    pixel = vec4(finish(light), 1.0);
}
