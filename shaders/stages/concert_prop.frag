// The concert's truss and staging, in the haze and under the same lamps as the performers.
#include "shading.glsl"
#include "concert.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
#if HDR
    float metallic = step(surface.roughness, 0.5) * 0.5;  // only the truss is that smooth
    vec3 light = shade(surface.position, normal, surface.colour.rgb, surface.roughness, metallic);
#else
    vec3 light = surface.colour.rgb * (0.2 + 0.7 * key_colour * max(dot(normal, key_direction), 0.0));
#endif
    pixel = vec4(finish(0.4 * light * (0.35 + wash) + 0.6 * concert_haze(1.0)), 1.0);
}
