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
    pixel = glow((vec3(0.03, 0.22, 0.5) * ring + vec3(0.7, 1.3, 1.6) * spot * spot) * strength * strength, 0.0, inside);
}
