// A goal's marker on the floor: a ring that fills like a clock, and flashes when the goal is reached.
// The tint's alpha runs from 0 to 1 as its time nears, and on to 2 afterwards.
// Adding 4 gives it a pointer for the heading.
#include "surface.glsl"

void main() {
    vec2 coords = surface.local.xz;
    float radius = length(coords), pixel_width = max(fwidth(radius), 0.01);
    float has_pointer = step(3.0, surface.colour.a), state = surface.colour.a - 4.0 * has_pointer;
    float inside = clamp((0.74 - radius) / pixel_width + 0.5, 0.0, 1.0);
    float ring = inside * clamp((radius - 0.62) / pixel_width + 0.5, 0.0, 1.0);
    float pointer = has_pointer
        * clamp(min(1.0 - coords.y - 1.2 * abs(coords.x), radius - 0.7) / pixel_width + 0.5, 0.0, 1.0)
        * step(0.4, coords.y);

    float coverage = 0.7 * max(ring, pointer);
    if (state < 0.9995) {
        coverage = max(coverage, 0.45 * inside * step(0.5 + atan(coords.x, -coords.y) / 6.283185, state - 0.001));
    } else {
        float flash = 2.0 - state;
        coverage = max(0.8 * inside, flash * clamp((1.0 - 0.26 * flash * flash - radius) / pixel_width, 0.0, 1.0));
    }
    pixel = vec4(finish(surface.colour.rgb * 1.3), coverage);
}
