// A bell's halo: additive light that falls to nothing at the edge of its billboard.
#include "glow.glsl"

in vec2 corner;
in vec3 light;

void main() {
    float radius_squared = dot(corner, corner), inside = max(1.0 - radius_squared, 0.0);
    pixel = emit(light, 0.0, inside * inside / (1.0 + (HDR == 1 ? 12.0 : 9.0) * radius_squared));
}
