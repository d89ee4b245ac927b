// The concert's truss and staging, in the haze and under the same lamps as the performers.
#include "shading.glsl"
#include "concert.glsl"

void main() {
    float metallic = step(surface.roughness, 0.5) * 0.5;  // only the truss is that smooth
    vec3 light = shade(surface.position, normalize(surface.normal), surface.colour.rgb, surface.roughness, metallic);
    pixel = vec4(finish(0.4 * light * (0.35 + wash) + 0.3 * concert_haze(0.0)), 1.0);
}
