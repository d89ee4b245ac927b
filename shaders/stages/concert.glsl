// The concert's LED wall, which the deck reflects, and its haze. concert.py models the wall to these measurements.
#include "stage.glsl"

uniform vec4 led_pattern;  // the weights of a circle, a diamond and a chevron in its bands' shape, then of its rays

const float WALL_RADIUS = 7.0, WALL_TOP = 4.2, SCREEN_HALF_WIDTH = 3.5, COLUMN_PITCH = 1.3, COLUMN_WIDTH = 0.7;

// The light of the air, in a direction that rises by `slope`.
vec3 concert_haze(float slope) {
    return (0.004 + wash * (0.03 + 0.035 * intensity)) * (0.25 + 1.0 / (1.0 + 9.0 * slope * slope));
}

// A point of the wall as the chord from its middle, which is cheaper than the arc, and its height.
vec2 wall_coords(vec3 point) {
    return vec2(length(point.xz + vec2(0.0, WALL_RADIUS)), point.y);
}

// What the wall shows: bands that spread from behind the performers on the screen, and level meters on the columns.
vec3 led_light(vec2 coords, float blur) {
    vec2 offset = vec2(coords.x, coords.y - 2.0);
    float radius = length(offset);
    float shape = dot(led_pattern.xyz, vec3(radius, 0.8 * (offset.x + abs(offset.y)), offset.x - 0.8 * abs(offset.y)));
    float phase = fract(0.8 * shape - 0.25 * beats), edge = 0.03 + blur;
    float band = phase * phase * phase * min((1.0 - phase) / edge, 1.0);
    float slope = offset.y / (offset.x + abs(offset.y) + 1e-4);
    float rays = led_pattern.w * coverage(smooth_triangle(3.0 * slope + beats / 8.0) - 0.4, 0.15 + 4.0 * blur);

    float column = floor((coords.x - SCREEN_HALF_WIDTH) / COLUMN_PITCH);
    float level = 1.3 + (0.7 + 1.7 * intensity) * smooth_triangle(0.17 * column - beats / 8.0) + 1.2 * pulse;
    float meter = coverage(coords.y - level, 0.6 + 4.0 * blur) * (1.0 - 0.8 * lines(coords.y * 4.0, 0.3, 0.1 + 4.0 * blur));

    // The middle stays calm, since it lies behind a face.
    float graphics = column < 0.0 ? band * clamp(0.8 * radius - 0.35, 0.0, 1.0) : 0.7 * meter;
    float glow = 1.0 / (1.0 + 0.5 * radius * radius);
    return wash * (0.07 + (0.3 + 0.3 * intensity) * (glow + 0.45 * rays * min(radius, 1.0))) + 0.05 * glow
        + accent * graphics * (0.25 + 0.75 * intensity) * (0.8 + 0.9 * pulse);
}
