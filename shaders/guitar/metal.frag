// Polished metal, with a little diffuse light so that it never goes black.
#include "room.glsl"

void main() {
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position);
    vec3 key = key_colour * key_visibility(surface.position, normal);
    vec3 light = environment_light(reflect(-view, normal), key) + 0.24 * key * max(dot(normal, key_direction), 0.0);
    pixel = vec4(finish(surface.colour.rgb * light), 1.0);
}
