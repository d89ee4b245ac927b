// A speck of marine snow: a soft disc of additive light.
#include "glow.glsl"

in vec2 corner;
in float strength;

void main() {
    pixel = emit(vec3(0.04, 0.2, 0.6), 0.0, 0.7 * strength * (1.0 - smoothstep(0.55, 1.0, dot(corner, corner))));
}
