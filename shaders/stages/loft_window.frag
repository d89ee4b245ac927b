// A window of the loft. It is flat: the eye's ray is followed through its reveal to the glass, and on to the trees.
#include "surface.glsl"
#include "loft.glsl"

const float REVEAL_DEPTH = 0.3;  // metres
const vec3 STEEL = vec3(0.035, 0.04, 0.04);

// The view along a ray: a summer sky over two lines of trees, out of focus.
vec3 outdoors(vec3 ray) {
    vec2 view = vec2(2.4 * ray.x / (1.4 - ray.z), ray.y);  // about the azimuth, with no arctangent
    float leaves = value_noise(view * 38.0 + 0.25 * smooth_triangle(0.15 * song_time));
    float crowns = smooth_triangle(2.3 * view.x + 0.3) + 0.6 * smooth_triangle(5.9 * view.x) + 0.7 * leaves;
    vec3 light = mix(vec3(1.05, 1.15, 1.2), vec3(0.2, 0.5, 1.3), clamp(5.0 * ray.y, 0.0, 1.0));
    light = mix(light, vec3(0.33, 0.56, 0.5), coverage(ray.y - 0.1 + 0.035 * crowns - 0.04 * leaves, 0.012));
    vec3 foliage = mix(vec3(0.09, 0.22, 0.08), vec3(0.5, 0.62, 0.17), leaves * leaves);
    return mix(light, foliage, coverage(ray.y + 0.04 - 0.05 * crowns, 0.012)) * (0.5 + 0.5 * sunshine());
}

void main() {
    vec3 ray = normalize(surface.position - eye), along = abs(surface.normal.zyx);
    vec2 wall = vec2(dot(surface.local, along), surface.local.y);
    vec2 parallax = vec2(dot(ray, along), ray.y) * REVEAL_DEPTH / max(-dot(ray, surface.normal), 0.05);
    vec2 glass = bay_coords(wall) + parallax;
    float blur = max(fwidth(wall.x), fwidth(wall.y)), from_reveal = window_distance(glass);
    vec3 view = mix(STEEL, outdoors(ray), between_bars(glass, blur) * coverage(from_reveal + 0.04, blur));
    pixel = vec4(finish(mix(0.8 * PLASTER, view, coverage(from_reveal, blur))), 1.0);
}
