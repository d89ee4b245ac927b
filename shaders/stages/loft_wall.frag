// The loft's walls: brick over a painted dado, with a plaster surround to each window.
#include "shading.glsl"
#include "brickwork.glsl"
#include "loft.glsl"

uniform vec3 paint, globe_light;

const float GLOBE_HEIGHT = 2.25;  // on the middle of each pier

void main() {
    vec3 point = surface.local, normal = surface.normal, along = abs(normal.zyx);
    vec2 wall = vec2(dot(point, along), point.y), bay = bay_coords(wall);
    float blur = max(fwidth(wall.x), fwidth(wall.y));
    vec3 colour = mix(brickwork(wall, blur), paint, coverage(wall.y - SILL, blur));
    colour = mix(colour, PLASTER, coverage(min(window_distance(bay) - 0.08, wall.y - 0.13), blur));

    float from_corner = dot(along.xz, vec2(abs(set_size.x - abs(point.x)), point.z + set_size.y));
    float occlusion = min(0.6 + 0.5 * min(wall.y, from_corner), 1.0);
    float sun = max(dot(normal, key_direction), 0.0) * through_windows(point, key_direction, 0.008) * sunshine();
    vec2 from_globe = vec2(0.5 * BAY - abs(bay.x), wall.y - GLOBE_HEIGHT + 0.2);
    vec3 light = sky_colour * occlusion * ambient_visibility() * (1.25 - 0.1 * bay.y) + 2.2 * key_colour * sun
        + globe_light / (0.6 + 3.0 * dot(from_globe, from_globe));
    pixel = vec4(finish(colour * light), 1.0);
}
