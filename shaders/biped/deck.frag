// Wooden boards on the biped's slopes and steps: sixteen across a slab that is a unit cube in its own space.
#include "daylight.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float along = surface.local.z * 16.0, pixel_width = max(fwidth(along), 0.04);
    float gap = max(1.0 - (0.5 - abs(fract(along) - 0.5)) / pixel_width, 0.0) * 0.04 / pixel_width;
    vec3 colour = surface.colour.rgb * (0.9 + 0.2 * fract(floor(along) * 0.618)) * (1.0 - 0.7 * gap);
    pixel = vec4(finish(shade_daylight(colour, normal, 1.0, key_visibility(surface.position, 0.6 * normal))), 1.0);
}
