// A window of the loft. It is flat: the eye's ray is followed through its reveal to the glass, and on to the trees.
#include "surface.glsl"
#include "loft.glsl"

const float REVEAL_DEPTH = 0.3;  // metres
const vec3 STEEL = vec3(0.035, 0.04, 0.04);

// Lays a row of trees over the `light` behind it. Their round crowns are `size` wide, and reach up to about `top`.
vec3 with_trees(vec3 light, vec2 view, float top, float size, float dapple, float haze, float blur) {
    float x = view.x / size + 37.0 * top;
    float depth = (top - view.y) / size + 0.55 * (scallops(x) - 1.0) + 0.09 * scallops(6.3 * x) + 0.03 * dapple;
    float sunlit = 1.0 - 2.2 * depth - 0.5 * (fract(x) - 0.5) * smooth_triangle(x + 0.5) + 0.4 * dapple;
    vec3 foliage = mix(vec3(0.04, 0.14, 0.07), vec3(0.13, 0.3, 0.08), smoothstep(-0.25, -0.05, sunlit));
    foliage = mix(foliage, vec3(0.4, 0.58, 0.14), smoothstep(0.45, 0.65, sunlit));
    return mix(light, mix(foliage, vec3(0.45, 0.68, 0.75), haze), coverage(-depth, blur / size));
}

// The view along a ray: a summer sky over rows of trees, whose leaves stir.
vec3 outdoors(vec3 ray) {
    vec2 view = vec2(2.4 * ray.x / (1.4 - ray.z), ray.y);  // about the azimuth, with no arctangent
    float blur = fwidth(ray.y) + 0.001;
    vec2 leaves = mat2(90.0, 70.0, -90.0, 120.0) * view + 0.4 * smooth_triangle(0.15 * song_time);
    float dapple = (2.0 * value_noise(leaves) - 1.0) * clamp(1.5 - 200.0 * blur, 0.0, 1.0);
    vec3 light = mix(vec3(1.05, 1.15, 1.2), vec3(0.2, 0.5, 1.3), clamp(5.0 * ray.y, 0.0, 1.0));
#if HDR
    light = with_trees(light, view, 0.07, 0.075, dapple, 0.6, blur);
#endif
    light = with_trees(light, view, 0.045, 0.12, dapple, 0.22, blur);
    light = with_trees(light, view, -0.015, 0.17, dapple, 0.03, blur);
    return light * (0.5 + 0.5 * sunshine());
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
