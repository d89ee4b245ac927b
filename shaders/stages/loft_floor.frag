// The loft's floor: varnished boards, with patches of sun and the windows' reflections.
#include "stage_floor.glsl"
#include "loft.glsl"

const vec2 BOARD = vec2(0.14, 1.9);  // metres

vec3 boards(vec2 ground) {
    vec2 coords = ground / BOARD, blur = fwidth(coords);
    coords.y += 0.382 * floor(coords.x);
    float shade = mix(hash(floor(coords)), 0.5, min(blur.x, 1.0));
#if HDR
    shade += 0.45 * (value_noise(coords * vec2(9.0, 4.0)) - 0.5) * max(1.0 - 6.0 * blur.x, 0.0);  // the grain
#endif
    float joints = max(lines(coords.x, 0.03, blur.x), lines(coords.y, 0.003, blur.y));
    return mix(vec3(0.28, 0.125, 0.045), vec3(0.42, 0.215, 0.085), shade) * (1.0 - 0.6 * joints);
}

void main() {
    vec3 point = surface.local, ray = mirrored_ray();
    // A little sun follows the performers, so that they have shadows wherever they stand.
    float sun = max(through_windows(point, key_direction, 0.008) * sunshine(), 0.14 * follow_spot_pool(point.xz));
    sun *= key_visibility(surface.position, UP);
    float from_wall = min(abs(set_size.x - abs(point.x)), point.z + set_size.y);
    float occlusion = min(0.6 + 0.3 * from_wall, 0.95) * ambient_visibility();
    vec3 light = boards(point.xz) * (sky_colour * occlusion + 1.7 * key_colour * sun);
    vec3 windows = vec3(0.7, 0.8, 0.8) * through_windows(point, ray, 0.07) * floor_fresnel(ray, 0.01, 0.3);
    pixel = vec4(finish(light + with_reflected_performers(windows, 0.1)), 1.0);
}
