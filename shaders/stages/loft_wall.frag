// The loft's walls: brick over a painted dado, with deep windows that look out on treetops.
#include "surface.glsl"
#include "lighting.glsl"
#include "brickwork.glsl"
#include "loft.glsl"

uniform vec3 paint;

const float REVEAL_DEPTH = 0.3;  // metres
const vec3 PLASTER = vec3(0.8, 0.72, 0.6), STEEL = vec3(0.035, 0.04, 0.04);

// The view along a ray: a summer sky over two lines of trees, out of focus.
vec3 outdoors(vec3 ray) {
    vec2 view = vec2(ray.x + 0.6 * ray.z * sign(ray.x) + 0.6 * sign(ray.x), ray.y);
    float leaves = value_noise(view * 38.0 + 0.25 * smooth_triangle(0.15 * song_time));
    float crowns = smooth_triangle(2.3 * view.x + 0.3) + 0.6 * smooth_triangle(5.9 * view.x) + 0.7 * leaves;
    vec3 light = mix(vec3(1.05, 1.15, 1.2), vec3(0.2, 0.5, 1.3), clamp(5.0 * ray.y, 0.0, 1.0));
    light = mix(light, vec3(0.33, 0.56, 0.5), coverage(ray.y - 0.1 + 0.035 * crowns - 0.04 * leaves, 0.012));
    vec3 foliage = mix(vec3(0.09, 0.22, 0.08), vec3(0.5, 0.62, 0.17), leaves * leaves);
    return mix(light, foliage, coverage(ray.y + 0.04 - 0.05 * crowns, 0.012)) * (0.6 + 0.5 * sunshine());
}

void main() {
    vec3 point = surface.local, normal = surface.normal, ray = normalize(surface.position - eye);
    vec3 along = abs(normal.zyx);
    vec2 wall = vec2(dot(point, along), point.y), bay = bay_coords(wall);
    float blur = max(fwidth(wall.x), fwidth(wall.y)), from_window = window_distance(bay);

    vec3 light = vec3(0.0);
    if (from_window > -blur) {
        vec3 colour = mix(brickwork(wall, blur), paint, coverage(wall.y - SILL, blur));
        colour = mix(colour, PLASTER, coverage(min(from_window - 0.07, wall.y - 0.13), blur));
        float from_corner = dot(along.xz, vec2(abs(set_size.x - abs(point.x)), point.z + set_size.y));
        float occlusion = min(0.6 + 0.5 * min(min(wall.y, from_corner), STOREY - bay.y), 1.0);
        float sun = max(dot(normal, key_direction), 0.0) * through_windows(point, key_direction, 0.008);
        light = colour * (sky_colour * occlusion * (1.25 - 0.1 * bay.y) + 2.2 * key_colour * sunshine() * sun);
    }
    if (from_window < blur) {
        vec2 glass = bay + vec2(dot(ray, along), ray.y) * REVEAL_DEPTH / max(-dot(ray, normal), 0.05);
        float from_frame = window_distance(glass);
        vec3 view = mix(STEEL, outdoors(ray), between_bars(glass, blur) * coverage(from_frame + 0.04, blur));
        light = mix(light, mix(1.1 * PLASTER, view, coverage(from_frame, blur)), coverage(from_window, blur));
    }
    pixel = vec4(finish(light), 1.0);
}
