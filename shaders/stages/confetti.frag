// A flake of confetti, or a petal.
#include "tonemap.glsl"

uniform float roundness;  // 0 for a rectangle, 1 for a petal

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    float petal = length(corner * vec2(1.0, 1.12 - 0.35 * corner.x));
    float extent = mix(max(abs(corner.x), abs(corner.y)), petal, roundness);
    pixel = vec4(finish(colour.rgb), 1.0) * (colour.a * clamp(5.0 * (1.0 - extent), 0.0, 1.0));
}
