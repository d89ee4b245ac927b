// The dancer's black glossy floor: a follow spot, and reflections of the wall and, above low quality, of the dancers.
#include "surface.glsl"
#include "lighting.glsl"
#include "light_wall.glsl"

uniform vec3 follow_spot;  // x, z and radius
uniform vec2 resolution;
uniform sampler2D reflection;

void main() {
    vec3 ray = normalize(surface.position - eye);
    float to_wall = (wall_placement.y - surface.position.z) / min(ray.z, -0.01);
    float grazing = 1.0 + ray.y;
    vec2 hit = vec2(surface.position.x + ray.x * to_wall, -ray.y * to_wall);
    vec3 reflected = wall_light(hit, 0.02 + 0.03 * to_wall) * (0.1 + 0.5 * grazing * grazing * grazing);
#if HDR
    vec4 dancers = textureLod(reflection, gl_FragCoord.xy / resolution, 0.8);
    reflected = reflected * (1.0 - dancers.a) + 0.2 * dancers.rgb;
#endif
    vec2 from_spot = (surface.position.xz - follow_spot.xy) / follow_spot.z;
    float pool = 1.0 / (1.0 + dot(from_spot, from_spot) * dot(from_spot, from_spot));
    vec3 lit = key_colour * (0.5 + wash_colour) * key_visibility(surface.position, vec3(0.0, 1.0, 0.0)) * pool * pool;
    pixel = vec4(finish(STAGE_BLACK + 0.034 * lit + reflected), 1.0);
}
