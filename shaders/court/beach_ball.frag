// A beach ball: six stripes, alternately its tint and white.
#include "daylight.glsl"
#include "ggx.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    vec2 section = surface.local.xy;
    float stripe = section.y * (3.0 * section.x * section.x - section.y * section.y);  // sin(3 * angle)
    float white = clamp(stripe / (fwidth(stripe) + 1e-5) + 0.5, 0.0, 1.0);
    vec3 colour = mix(surface.colour.rgb, vec3(0.8, 0.77, 0.72), white);
    float sun = key_visibility(surface.position, normal);
    vec3 specular = key_colour * sun * ggx_specular(normal, normalize(eye - surface.position), key_direction, 0.35);
    pixel = vec4(finish(shade_daylight(colour, normal, 1.0, sun) + specular), 1.0);
}
