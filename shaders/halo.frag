#include "glow.glsl"

in vec2 corner;
in vec3 light;
out vec4 pixel;

void main() {
    float squared = dot(corner, corner), inside = max(1.0 - squared, 0.0);
    pixel = glow(light, 0.0, inside * inside / (1.0 + (HDR == 1 ? 12.0 : 9.0) * squared));
}
