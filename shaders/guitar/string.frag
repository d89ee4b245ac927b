// A guitar string, shaded as a cylinder of bronze winding or plain steel, and more evenly where it is blurred.
#include "tonemap.glsl"
#include "lighting.glsl"

uniform vec3 eye;

in GuitarString {
    vec3 position;
    vec3 side;
    float across;
    float along;
    float coverage;
    float blur;
} string;

out vec4 pixel;

void main() {
    float thickness = 1.0 - string.across * string.across;
    vec3 normal = string.side * string.across + normalize(eye - string.position) * sqrt(max(thickness, 0.0));
    float n_dot_l = max(dot(normal, key_direction), 0.0);
    float winding = 1.0 + 0.3 * sin(6.28319 * string.along) * max(1.0 - 2.0 * fwidth(string.along), 0.0);
    vec3 key = key_colour * key_visibility(string.position, key_direction);
    vec3 metal = string.along > 0.0 ? vec3(0.8, 0.58, 0.33) : vec3(0.75, 0.73, 0.7);
    vec3 light = metal * winding
        * (1.2 * sky_colour + key * mix(0.75 * n_dot_l * n_dot_l * n_dot_l + 0.06, 0.8, string.blur));
    float profile = mix(thickness, min(3.0 * thickness, 0.7), string.blur);
    float coverage = min(2.2 * string.coverage * profile + 0.12 * string.blur * thickness, 1.0);
    vec3 colour = finish(light);
    pixel = vec4(colour, 1.0) * perceptual_opacity(colour, coverage);
}
