// A shaft of sun, which fades towards its sides and towards the floor.
#include "tonemap.glsl"
#include "soft_particles.glsl"

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    float across = 1.0 - corner.x * corner.x, along = min(8.0 + 8.0 * corner.y, 1.0) * (0.5 - 0.5 * corner.y);
    pixel = vec4(finish(colour.rgb) * (0.1 * colour.a * soft_fade(0.5) * across * across * along), 0.0);
}
