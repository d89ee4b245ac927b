// Skin, with wrap lighting for subsurface scattering, which softens and reddens the edge of every shadow.
// `roughness` holds the millimetres to the nearest finger joint instead, or 100 on a nail.
#include "room.glsl"

const vec3 WRAP = vec3(0.42, 0.2, 0.14);  // how far each colour wraps past the terminator

void main() {
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position);
    vec3 colour = surface.colour.rgb;

    float is_nail = step(50.0, surface.roughness), crease = 0.0;
#if HDR
    float from_joint = surface.roughness + 0.5 * sin(420.0 * surface.local.x + surface.roughness);  // millimetres
    crease = smoothstep(0.3, 1.0, cos(3.3 * from_joint)) * (1.0 - smoothstep(0.0, 4.8, abs(from_joint)));
    colour *= 1.0 - vec3(0.13, 0.2, 0.2) * crease * max(1.0 - fwidth(from_joint), 0.0);
    vec3 mottle = sin(surface.local * 310.0 + 1.7 * sin(surface.local.yzx * 190.0));
    colour *= 1.0 + vec3(0.012, 0.035, 0.04) * (mottle.x * mottle.y + mottle.z * mottle.x);
#endif

    float n_dot_l = dot(normal, key_direction), grazing = 1.0 - max(dot(normal, view), 0.0);
    float lit = key_visibility(surface.position + 0.0012 * normal, normal);
    vec3 wrapped = max(n_dot_l + WRAP, 0.0) / (1.0 + WRAP);
    vec3 key = key_colour * wrapped * mix(wrapped, vec3(1.0), 0.55) * mix(vec3(0.15, 0.055, 0.035), vec3(1.0), lit);
    vec3 rim = rim_colour * max(dot(normal, rim_direction) + 0.1, 0.0) * grazing * 0.4;
    vec3 sheen = key_colour * lit
        * ggx_specular(normal, view, key_direction, 0.56 + 0.2 * crease - 0.23 * is_nail) * 0.8;
    pixel = vec4(finish(colour * (0.82 * key + ambient_light(normal) + rim) + sheen + 0.12 * rim * grazing), 1.0);
}
