// The neon stage's walls of lights: upright tubes that rise with the music, and a ring. The floor reflects them.
#include "back_light.glsl"

const float TUBE_GAP = 0.62, RING_HEIGHT = 1.45, RING_RADIUS = 2.1;

// The light of the air at this fragment.
vec3 neon_haze() {
    return vec3(0.0007, 0.0009, 0.002) + (0.004 + 0.022 * wash) * performers_halo();
}

// The glow at `dist` metres from a line of light. `blur` spreads the glow and keeps its total.
float line_glow(float dist, float blur) {
    float width = 0.016 + blur;
    return 0.016 * width / (dist * dist + width * width);
}

// A point of the walls as metres round them from the middle of the rear one, and its height.
vec2 wall_coords(vec3 point) {
    return vec2(abs(point.x) + point.z + set_size.y, point.y);
}

// The light that the walls emit at `coords`.
vec3 wall_light(vec2 coords, float blur) {
    float side_falloff = 0.25 + 0.75 / (1.0 + 0.04 * coords.x * coords.x);
    float height_falloff = 1.0 / (1.0 + 0.7 * coords.y + 0.3 * coords.y * coords.y);

    float tube_index = floor(coords.x / TUBE_GAP);
    float swell = 0.25 + 0.75 * smooth_triangle(0.13 * tube_index - beats / 8.0);
    float height = 0.5 + (0.6 + 1.9 * energy) * swell + 0.5 * pulse;
    float across = coords.x - (tube_index + 0.5) * TUBE_GAP;
    float tube = max(line_glow(across, blur) - line_glow(0.5 * TUBE_GAP, blur), 0.0) * step(4.0, tube_index);
    tube *= clamp((height - coords.y) / (0.5 + 4.0 * blur), 0.0, 1.0);

    float ring = line_glow(length(coords - vec2(0.0, RING_HEIGHT)) - RING_RADIUS, blur);
    float lit = 1.4 * tube + 2.3 * ring;
    float glow = (0.19 * height_falloff * height_falloff + 0.009) * (0.55 + 0.45 * energy) * (1.0 + 0.35 * pulse);
    float lamps = lit * (0.55 + 0.45 * energy) * (0.8 + 1.1 * pulse);
    return side_falloff * (wash * glow + accent * lamps + 0.1 * lit * lit);  // the brightest parts burn out to white
}
