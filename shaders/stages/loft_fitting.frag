// What stands in the loft, lit as its walls are: by the room, and by any sun that reaches it.
#include "shading.glsl"
#include "cutaway.glsl"
#include "loft.glsl"

void main() {
    if (is_cut_away(to_set(eye))) discard;
    vec3 point = surface.local, normal = normalize(surface.normal);
    float facing = dot(normal, key_direction);
#if HDR
    float sun = max(facing, 0.0) * through_windows(point, key_direction, 0.008) * sunshine();
#else
    float sun = 0.15 * max(facing, 0.0) * sunshine();
#endif
    vec3 ambient = mix(ground_colour, sky_colour, 0.6 + 0.4 * normal.y) * (1.15 + 0.45 * facing);
    float occlusion = min(0.6 + point.y, 1.0) * ambient_visibility();
    pixel = vec4(finish(surface.colour.rgb * (ambient * occlusion + 1.3 * key_colour * sun)), 1.0);
}
