// Polished metal, with a little haze so that it never goes black.
#include "parlour.glsl"

void main() {
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position);
    vec3 key = key_colour * key_visibility(surface.position, normal);
    vec3 light = surroundings(reflect(-view, normal), key) + 0.24 * key * max(dot(normal, key_direction), 0.0);
    pixel = vec4(finish(surface.colour.rgb * light), 1.0);
}
