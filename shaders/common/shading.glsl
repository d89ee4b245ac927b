// All the light that a surface sends to the eye.
#include "surface.glsl"
#include "lighting.glsl"
#include "lamps.glsl"
#include "ggx.glsl"

vec3 shade(vec3 position, vec3 normal, vec3 base_colour, float roughness, float metallic) {
    vec3 view = normalize(eye - position), diffuse = base_colour * (1.0 - metallic);
    vec3 tint = mix(vec3(1.0), base_colour / 0.045, metallic);
    roughness = max(roughness, 0.1);
    vec3 light = base_colour * (mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y)
        + fill_colour * max(0.7 * dot(normal, fill_direction) + 0.3, 0.0));
    light += key_colour * key_visibility(position, normal)
        * (diffuse * max(dot(normal, key_direction), 0.0) + tint * ggx_specular(normal, view, key_direction, roughness));
    for (int index = 0; index < lamp_count; index++) {
        vec3 to_lamp, lamp = lamp_light(index, position, to_lamp);
        light += lamp * (diffuse * max(dot(normal, to_lamp), 0.0) + tint * ggx_specular(normal, view, to_lamp, roughness));
    }
    return light;
}
