// The concert's LED wall, which the deck reflects, and its haze. concert.py models the wall to these measurements.
#include "back_light.glsl"

uniform vec4 led_pattern;  // the weights of a circle, a diamond and a chevron in its bands' shape, then of its rays

const float WALL_RADIUS = 7.0, WALL_TOP = 4.2, SCREEN_HALF_WIDTH = 3.5, COLUMN_PITCH = 1.3, COLUMN_WIDTH = 0.7;

// The light of the air at this fragment, whose view ray rises by `slope`.
vec3 concert_haze(float slope) {
    vec3 glow = vec3(0.002, 0.003, 0.007) + wash * (0.011 + 0.009 * intensity);
    return glow * (0.3 + 1.0 / (1.0 + 12.0 * slope * slope)) + (0.005 + 0.022 * wash) * performers_halo();
}

// A point of the wall as the chord from its middle, which is cheaper than the arc, and its height.
vec2 wall_coords(vec3 point) {
    return vec2(length(point.xz + vec2(0.0, WALL_RADIUS)), point.y);
}

// Bands that spread outwards, one to a bar: a bright edge with a tail. `shape` is a distance from their centre.
float spreading_bands(float shape, float blur) {
    float phase = fract(0.8 * shape - 0.25 * beats), squared = phase * phase;
    float edge = lines(phase + 0.02, 0.045, 0.01 + blur);
    return max(edge, 0.4 * squared * squared * min((1.0 - phase) / (0.02 + blur), 1.0));
}

// What the wall shows: bands from behind the performers on the screen, and level meters on the columns.
vec3 led_light(vec2 coords, float blur) {
    vec2 offset = vec2(coords.x, coords.y - 2.0);
    float radius = length(offset), taxicab = offset.x + abs(offset.y);
    float shape = dot(led_pattern.xyz, vec3(radius, 0.8 * taxicab, offset.x - 0.8 * abs(offset.y)));
    float spokes = smooth_triangle(3.0 * offset.y / (taxicab + 1e-4) + beats / 8.0);
    float rays = led_pattern.w * coverage(spokes - 0.4, 0.15 + 4.0 * blur) * min(radius, 1.0);

    float column = floor((coords.x - SCREEN_HALF_WIDTH) / COLUMN_PITCH);
    float level = 1.3 + (0.7 + 1.7 * intensity) * smooth_triangle(0.17 * column - beats / 8.0) + 1.2 * pulse;
    float segments = 1.0 - lines(4.0 * coords.y, 0.35, 0.05 + 4.0 * blur);
    float meter = segments * (0.03 + coverage(coords.y - level, 0.5 + 4.0 * blur) * (0.1 + 0.6 * coords.y / level));

    // The middle stays calm and dark, since it lies behind a face.
    float graphics = column < 0.0 ? spreading_bands(shape, blur) * clamp(0.9 * radius - 0.55, 0.0, 1.0) : meter;
    float glow = 1.0 / (1.0 + 0.6 * radius * radius);
    vec3 ground = wash * (0.015 + (0.11 + 0.07 * intensity) * (glow + 0.6 * rays)) + 0.008 * glow;
    return mix(ground, accent * (0.65 + 0.65 * intensity) * (0.8 + 0.9 * pulse), graphics);
}
