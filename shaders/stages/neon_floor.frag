// The neon stage's black glossy floor: a follow spot, and reflections of the wall and the performers.
#include "stage_floor.glsl"
#include "neon.glsl"

void main() {
    vec3 ray = mirrored_ray(), point = surface.local;
    float reach = reach_to_walls(point, ray);
    vec3 reflected = wall_light(wall_coords(point + reach * ray), 0.02 + 0.03 * reach) * floor_fresnel(ray, 0.1, 0.6);
    // The pool runs a metre further behind the performers, where a high shot sees their heads against it.
    float pool = follow_spot_pool(vec2(point.x, clamp(follow_spot.y, point.z, point.z + 1.0)));
    vec3 lit = key_colour * (0.5 + wash) * key_visibility(surface.position, UP) * pool;
    pixel = vec4(finish(neon_haze() + 0.08 * lit * pool + with_reflected_performers(reflected, 0.2)), 1.0);
}
