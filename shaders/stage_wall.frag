// The back of the dancer's stage, with beams that sweep the haze in front of it.
#include "surface.glsl"
#include "stage.glsl"

float beam(vec2 at, float from, float slope) {
    float drop = max(6.5 - at.y, 0.01);
    float off = (at.x - from) / drop - slope;
    float inside = max(1.0 - 130.0 * off * off, 0.0);
    return inside * inside * min(drop, 1.0) / (1.0 + 0.12 * drop * drop);
}

void main() {
    vec2 at = vec2(abs(surface.position.x - wall.x), surface.position.y) / wall.z;
    float turn = meter.z / 6.283185;
    float beams = beam(at, 2.6, 0.55 * wave(2.0 * turn) - 0.42) + beam(at, 5.4, -0.1 - 0.6 * wave(2.0 * turn + 0.3));
    vec3 light = wall_light(surface.position.xy, 0.6 * fwidth(at.x)) + (lamps + wash) * beams * 0.07 * meter.x;
    pixel = vec4(finish(DARK + light), 1.0);
}
