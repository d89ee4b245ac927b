#include "glow.glsl"

in vec2 corner;
in float strength;
out vec4 pixel;

void main() {
    pixel = glow(vec3(0.25, 0.5, 0.7), 0.0, 0.7 * strength * smoothstep(1.0, 0.55, dot(corner, corner)));
}
