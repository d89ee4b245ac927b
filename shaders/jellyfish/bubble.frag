// A bubble: a thin bright ring, and a glint that its velocity displaces.
#include "glow.glsl"

in vec2 corner, glint_offset;
in float strength, softness;

void main() {
    float radius = length(corner);
    float inside = clamp((1.0 - radius) / softness + 0.5, 0.0, 1.0);
    float ring = 0.06 + radius * radius * radius * radius * (0.5 + 0.25 * corner.y);
    float glint = clamp((0.24 - distance(corner, glint_offset)) / softness + 0.5, 0.0, 1.0);
    vec3 light = vec3(0.03, 0.22, 0.5) * ring + vec3(0.7, 1.3, 1.6) * glint * glint;
    pixel = emit(light * strength * strength, 0.0, inside);
}
