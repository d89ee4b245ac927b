// An onion skin: clear in the middle, and bright at its outline.
#include "surface.glsl"

void main() {
    float edge = 1.0 - abs(dot(normalize(surface.normal), normalize(eye - surface.position)));
    pixel = vec4(finish(surface.colour.rgb), surface.colour.a * (0.22 + 0.78 * edge * edge));
}
