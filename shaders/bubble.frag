// A thin bright ring, and a highlight that its velocity displaces.
#include "glow.glsl"

in vec2 corner, highlight;
in float strength, softness;
out vec4 pixel;

void main() {
    float radius = length(corner);
    float inside = clamp((1.0 - radius) / softness + 0.5, 0.0, 1.0);
    float ring = 0.06 + radius * radius * radius * radius * (0.5 + 0.25 * corner.y);
    float spot = clamp((0.24 - distance(corner, highlight)) / softness + 0.5, 0.0, 1.0);
    pixel = glow(mix(vec3(0.25, 0.65, 1.0), vec3(1.8, 2.0, 2.0), spot), 0.0, strength * inside * max(ring, spot));
}
