// The neon stage's walls, with beams that sweep the haze in front of the rear one.
#include "neon.glsl"

// The brightness of a beam from a lamp above the wall, which moves `slope` metres sideways for each metre down.
float beam(vec2 coords, float lamp_x, float slope) {
    float drop = max(6.5 - coords.y, 0.01);
    float deviation = (coords.x - lamp_x) / drop - slope;
    float inside = max(1.0 - 130.0 * deviation * deviation, 0.0);
    return inside * inside * min(drop, 1.0) / (1.0 + 0.12 * drop * drop);
}

void main() {
    vec2 coords = wall_coords(surface.local);
    float beams = beam(coords, 2.6, 0.55 * smooth_triangle(beats / 16.0) - 0.42)
        + beam(coords, 5.4, -0.1 - 0.6 * smooth_triangle(beats / 16.0 + 0.3));
    vec3 light = wall_light(coords, 0.6 * fwidth(coords.x)) + (accent + wash) * beams * 0.07 * energy;
    pixel = vec4(finish(neon_haze() + light), 1.0);
}
