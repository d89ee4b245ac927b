// A lamp: a core that burns out to white, in a halo of its colour.
#include "tonemap.glsl"

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    float squared = dot(corner, corner), falloff = max(1.0 - squared, 0.0);
    float core = clamp(2.5 - 40.0 * squared, 0.0, 1.0), halo = falloff * falloff / (1.0 + 30.0 * squared);
    vec3 core_light = 2.0 * colour.rgb + 0.25 * dot(colour.rgb, vec3(1.0));
    pixel = vec4(colour.a * mix(finish(0.5 * colour.rgb) * halo, finish(core_light), core), 0.0);
}
