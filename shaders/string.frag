#include "finish.glsl"
#include "lighting.glsl"

uniform vec3 eye;

in Wire {
    vec3 position;
    vec3 side;
    float across;
    float along;
    float cover;
    float blur;
} wire;

out vec4 pixel;

void main() {
    float within = 1.0 - wire.across * wire.across;
    vec3 normal = wire.side * wire.across + normalize(eye - wire.position) * sqrt(max(within, 0.0));
    float facing = max(dot(normal, key_direction), 0.0);
    float winding = 1.0 + 0.3 * sin(6.28319 * wire.along) * max(1.0 - 2.0 * fwidth(wire.along), 0.0);
    vec3 key = key_colour * key_visibility(wire.position, key_direction);
    vec3 metal = wire.along > 0.0 ? vec3(0.8, 0.58, 0.33) : vec3(0.75, 0.73, 0.7);
    vec3 light = metal * winding * (1.2 * sky_colour + key * mix(0.75 * facing * facing * facing + 0.06, 0.8, wire.blur));
    float cover = min(2.2 * wire.cover * mix(within, min(3.0 * within, 0.7), wire.blur) + 0.12 * wire.blur * within, 1.0);
    pixel = vec4(finish(light), 1.0) * cover;
}
