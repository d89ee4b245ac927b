// glTF's metallic-roughness material under the key, fill and rim lights. It is tuned by eye, with no environment map.
#include "material.glsl"
#include "ggx.glsl"

uniform sampler2D metallic_roughness_texture;

void main() {
    vec3 normal = shading_normal(), view = normalize(eye - surface.position);
    vec4 base = base_colour();
    vec2 roughness_metallic = sample_texture(metallic_roughness_texture).gb * vec2(ROUGHNESS, METALLIC);
    float roughness = max(roughness_metallic.x, 0.12), metallic = roughness_metallic.y;
    float grazing = 1.0 - max(dot(normal, view), 0.0);
    vec3 key = key_colour * key_visibility(surface.position, normal);
    vec3 ambient = mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y);

    // A soft light from the camera keeps a face readable on the side away from the key.
    vec3 diffuse = key * max(dot(normal, key_direction), 0.0) + ambient + 0.16 * (1.0 - grazing)
        + fill_colour * max(0.7 * dot(normal, fill_direction) + 0.3, 0.0);
    vec3 rim = rim_colour * max(dot(normal, rim_direction) + 0.12, 0.0) * grazing;
    vec3 specular = key * ggx_specular(normal, view, key_direction, roughness) * mix(vec3(1.0), 14.0 * base.rgb, metallic);
    // Metal keeps some diffuse light: with only a dark stage to reflect, it would be black.
    float diffuse_weight = 1.0 - metallic * (0.75 - 0.5 * roughness);
    vec3 light = 0.85 * base.rgb * diffuse * diffuse_weight + specular + rim * (0.2 + 0.6 * base.rgb);
    pixel = vec4(finish(light + EMISSIVE * sample_texture(emissive_texture).rgb), base.a);
}
