// The sky at dusk: streaks of cloud lit from below, the first stars, and a crescent moon. Below are the streets.
#include "surface.glsl"
#include "rooftop.glsl"

const vec3 MOON = normalize(vec3(0.33, 0.27, -0.9));
const float MOON_RADIUS = 0.016;  // radians

void main() {
    vec3 ray = normalize(surface.position - eye), light = dusk(ray);
    vec2 overhead = ray.xz / (abs(ray.y) + 0.12);  // where the ray meets a layer of cloud
    float blur = fwidth(ray.y) + 1e-5;

    float moon = coverage(distance(ray, MOON) - MOON_RADIUS, blur);
    float night_side = coverage(distance(ray, MOON + vec3(0.006, 0.004, 0.002)) - MOON_RADIUS, blur);
    light += vec3(1.6, 1.45, 1.2) * moon * (1.0 - night_side);
    vec2 coords = overhead * vec2(1.1, 2.2) + vec2(0.012 * song_time, 3.0);
#if HDR
    vec2 stars = 60.0 * ray.xz / (1.0 + abs(ray.y));
    float star = max(hash(floor(stars)) - 0.93, 0.0) * coverage(length(fract(stars) - 0.5) - 0.025, 0.07);
    light += 22.0 * star * smoothstep(0.15, 0.5, ray.y);
    float density = 0.68 * value_noise(coords) + 0.22 * value_noise(2.7 * coords) + 0.1 * value_noise(6.3 * coords);
#else
    float density = 0.1 + 0.8 * value_noise(coords);
#endif
    float lit = towards_sunset(ray) / (1.0 + 14.0 * ray.y * ray.y);
    vec3 lit_edge = belt_colour + 0.9 * horizon_colour * lit, core = 0.6 * zenith_colour + 0.4 * belt_colour;
    vec3 cloud = mix(lit_edge, core, smoothstep(0.58, 0.8, density));
    light = mix(light, cloud, 0.85 * smoothstep(0.46, 0.64, density) * clamp(12.0 * ray.y, 0.0, 1.0) * (1.0 - ray.y));

    vec2 blocks = mat2(2.4, 0.75, -0.75, 2.4) * overhead, block_blur = fwidth(blocks) + 0.03;
    float streets = max(lines(blocks.x, 0.05, block_blur.x), lines(blocks.y, 0.05, block_blur.y));
    vec3 below = street_haze() + vec3(0.3, 0.13, 0.03) * streets * density * clamp(-3.0 * ray.y - 0.4, 0.0, 1.0);
    pixel = vec4(finish(mix(light, below, clamp(-25.0 * ray.y, 0.0, 1.0))), 1.0);
}
