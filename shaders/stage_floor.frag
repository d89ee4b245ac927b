// A black glossy floor: a follow spot, the wall of lights in it and, above low quality, the dancers too.
#include "surface.glsl"
#include "lighting.glsl"
#include "stage.glsl"

uniform vec3 spot;  // x, z and radius
uniform vec2 resolution;
uniform sampler2D reflection;

void main() {
    vec3 ray = normalize(surface.position - eye);
    float way = (wall.y - surface.position.z) / min(ray.z, -0.01);
    float grazing = 1.0 + ray.y;
    vec2 hit = vec2(surface.position.x + ray.x * way, -ray.y * way);
    vec3 mirrored = wall_light(hit, 0.02 + 0.03 * way) * (0.1 + 0.5 * grazing * grazing * grazing);
#if HDR
    vec4 dancers = textureLod(reflection, gl_FragCoord.xy / resolution, 0.8);
    mirrored = mirrored * (1.0 - dancers.a) + 0.2 * dancers.rgb;
#endif
    vec2 from_spot = (surface.position.xz - spot.xy) / spot.z;
    float pool = 1.0 / (1.0 + dot(from_spot, from_spot) * dot(from_spot, from_spot));
    vec3 lit = key_colour * (0.5 + wash) * key_visibility(surface.position, vec3(0.0, 1.0, 0.0)) * pool * pool;
    pixel = vec4(finish(DARK + 0.034 * lit + mirrored), 1.0);
}
