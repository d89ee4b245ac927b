// Figured wood under a clear coat. The smoothest parts are flamed maple, and the roughest have no grain.
#include "parlour.glsl"

void main() {
    vec3 at = surface.local, normal = normalize(surface.normal), view = normalize(eye - surface.position);
    float grain = HDR == 1 ? streaks(vec2(at.x * 11.0, (at.z + at.y) * 700.0)) : 0.0;
    float flame = streaks(vec2(abs(at.z) * 45.0, (at.x + 0.18 * abs(at.z)) * 240.0)) * step(surface.roughness, 0.21);
    vec3 colour = surface.colour.rgb * (1.0 + 0.13 * grain * step(surface.roughness, 0.35) + vec3(0.2, 0.3, 0.3) * flame);

    vec3 key = key_colour * key_visibility(surface.position, normal);
    float edge = 1.0 - max(dot(normal, view), 0.0);
    vec3 coat = (0.022 + 0.5 * edge * edge * edge * edge) * surroundings(reflect(-view, normal), key);
    pixel = vec4(finish(colour * (key * max(dot(normal, key_direction), 0.0) + soft_light(normal)) + coat), 1.0);
}
