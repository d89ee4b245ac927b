// The open water: the light along each pixel's view ray.
#include "tonemap.glsl"
#include "sea.glsl"

in vec3 ray_or_light;
out vec4 pixel;

void main() {
#if HDR
    pixel = vec4(finish(water_radiance(normalize(ray_or_light))), 1.0);
#else
    pixel = vec4(finish(ray_or_light), 1.0);
#endif
}
