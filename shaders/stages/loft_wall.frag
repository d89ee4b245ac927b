// The loft's walls: brick over a painted dado, with a plaster surround to each window.
#include "surface.glsl"
#include "lighting.glsl"
#include "brickwork.glsl"
#include "loft.glsl"

uniform vec3 paint;

void main() {
    vec3 point = surface.local, normal = surface.normal, along = abs(normal.zyx);
    vec2 wall = vec2(dot(point, along), point.y), bay = bay_coords(wall);
    float blur = max(fwidth(wall.x), fwidth(wall.y));
    vec3 colour = mix(brickwork(wall, blur), paint, coverage(wall.y - SILL, blur));
    colour = mix(colour, PLASTER, coverage(min(window_distance(vec2(bay.x, wall.y)) - 0.08, wall.y - 0.13), blur));

    float from_corner = dot(along.xz, vec2(abs(set_size.x - abs(point.x)), point.z + set_size.y));
    float occlusion = min(0.6 + 0.5 * min(min(wall.y, from_corner), abs(STOREY - wall.y)), 1.0);
    float sun = max(dot(normal, key_direction), 0.0) * through_windows(point, key_direction, 0.008) * sunshine();
    pixel = vec4(finish(colour * (sky_colour * occlusion * (1.25 - 0.1 * bay.y) + 2.2 * key_colour * sun)), 1.0);
}
