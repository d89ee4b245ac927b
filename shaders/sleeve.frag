// Ribbed wool that goes off into the dark.
#include "parlour.glsl"

void main() {
    vec3 normal = normalize(surface.normal);
    float edge = 1.0 - max(dot(normal, normalize(eye - surface.position)), 0.0);
    float turn = 60.0 * normalize(surface.local.xz - 0.004).x;
    float ribs = 1.0 + 0.25 * sin(turn) * max(1.0 - 0.5 * fwidth(turn), 0.0);
    vec3 light = key_colour * key_visibility(surface.position, normal) * max(dot(normal, key_direction), 0.0);
    light = surface.colour.rgb * ribs * (light + soft_light(normal)) * (1.0 + 1.5 * edge * edge);
    pixel = vec4(finish(mix(light, parlour_air(), (1.0 - smoothstep(-0.4, -0.27, surface.local.y)))), 1.0);
}
