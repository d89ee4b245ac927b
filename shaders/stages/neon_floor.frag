// The neon stage's black glossy floor: a follow spot, and reflections of the wall and the performers.
#include "stage_floor.glsl"
#include "neon.glsl"

void main() {
    vec3 ray = mirrored_ray(), point = to_set(surface.position);
    float to_wall = (-set_size.y - point.z) / min(ray.z, -0.01);
    vec2 hit = vec2(abs(point.x + ray.x * to_wall), ray.y * to_wall);
    vec3 reflected = wall_light(hit, 0.02 + 0.03 * to_wall) * floor_fresnel(ray, 0.1, 0.6);
    float pool = follow_spot_pool(point.xz);
    vec3 lit = key_colour * (0.5 + wash) * key_visibility(surface.position, UP) * pool;
    pixel = vec4(finish(neon_haze() + 0.05 * lit + with_reflected_performers(reflected, 0.2)), 1.0);
}
