// A diffuse material in daylight, for card, stone and leaves. `roughness` holds baked ambient occlusion instead.
#include "daylight.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float sun = key_visibility(surface.position, 0.6 * normal);
    pixel = vec4(finish(shade_daylight(surface.colour.rgb, normal, surface.roughness, sun)), 1.0);
}
