// Figured wood under a clear coat.
// `roughness` picks the wood: the smoothest is flamed maple, and the roughest has no grain.
#include "room.glsl"

void main() {
    vec3 local = surface.local, normal = normalize(surface.normal), view = normalize(eye - surface.position);
    float grain = HDR == 1 ? wood_grain(vec2(local.x * 11.0, (local.z + local.y) * 700.0)) : 0.0;
    float flame = wood_grain(vec2(abs(local.z) * 45.0, (local.x + 0.18 * abs(local.z)) * 240.0))
        * step(surface.roughness, 0.21);
    vec3 colour = surface.colour.rgb
        * (1.0 + 0.13 * grain * step(surface.roughness, 0.35) + vec3(0.2, 0.3, 0.3) * flame);

    vec3 key = key_colour * key_visibility(surface.position, normal);
    float grazing = 1.0 - max(dot(normal, view), 0.0);
    vec3 coat = (0.022 + 0.5 * grazing * grazing * grazing * grazing) * environment_light(reflect(-view, normal), key);
    pixel = vec4(finish(colour * (key * max(dot(normal, key_direction), 0.0) + ambient_light(normal)) + coat), 1.0);
}
