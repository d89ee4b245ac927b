// A goal on the floor. The tint's alpha runs from 0 to 1 as its time nears, and on to 2 after it is reached.
// 4 more gives it a pointer, for the way to face.
#include "surface.glsl"

void main() {
    vec2 at = surface.local.xz;
    float radius = length(at), blur = max(fwidth(radius), 0.01);
    float has_pointer = step(3.0, surface.colour.a), state = surface.colour.a - 4.0 * has_pointer;
    float inside = clamp((0.74 - radius) / blur + 0.5, 0.0, 1.0);
    float ring = inside * clamp((radius - 0.62) / blur + 0.5, 0.0, 1.0);
    float pointer = has_pointer * clamp(min(1.0 - at.y - 1.2 * abs(at.x), radius - 0.7) / blur + 0.5, 0.0, 1.0) * step(0.4, at.y);

    float cover = 0.7 * max(ring, pointer);
    if (state < 0.9995) {
        cover = max(cover, 0.45 * inside * step(0.5 + atan(at.x, -at.y) / 6.283185, state - 0.001));
    } else {
        float flash = 2.0 - state;
        cover = max(0.8 * inside, flash * clamp((1.0 - 0.26 * flash * flash - radius) / blur, 0.0, 1.0));
    }
    pixel = vec4(finish(surface.colour.rgb * 1.3), cover);
}
