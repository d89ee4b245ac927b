// A soap bubble: a clear film with an iridescent rim and a glint. `colour` holds the phase of the film's colours.
#include "tonemap.glsl"

in vec2 corner;
in vec4 colour;
out vec4 pixel;

void main() {
    float squared = dot(corner, corner), inside = clamp(10.0 * (1.0 - squared), 0.0, 1.0);
    vec3 film = 0.45 + 2.0 * abs(fract(colour.rgb + 0.3 * corner.y + 0.5 * squared + vec3(0.0, 0.33, 0.67)) - 0.5);
    float glint = clamp(2.0 - 9.0 * distance(corner, vec2(-0.4, 0.45)), 0.0, 1.0);
    float opacity = colour.a * inside * min(0.08 + 0.75 * squared * squared + glint, 1.0);
    pixel = vec4(finish(film + 2.0 * glint), 1.0) * opacity;
}
