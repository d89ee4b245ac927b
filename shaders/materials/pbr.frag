// glTF's metallic-roughness material.
#include "material.glsl"
#include "shading.glsl"

uniform sampler2D metallic_roughness_texture, occlusion_texture;

void main() {
    vec3 normal = shading_normal();
    vec4 base = base_colour();
    float roughness = ROUGHNESS, metallic = 0.0, occlusion = 1.0;
#ifdef USE_METAL
    metallic = METALLIC;
#endif
#ifdef USE_METALLIC_ROUGHNESS_TEXTURE
    vec4 factors = sample_slot(metallic_roughness_texture, METALLIC_ROUGHNESS_SLOT);
    roughness *= factors.g;
    metallic *= factors.b;
#endif
#ifdef USE_OCCLUSION_TEXTURE
    occlusion = mix(1.0, sample_slot(occlusion_texture, OCCLUSION_SLOT).r, OCCLUSION_STRENGTH);
#endif
    roughness = clamp(roughness, 0.0, 1.0);
    metallic = clamp(metallic, 0.0, 1.0);
    vec3 light = shade_occluded(surface.position, normal, base.rgb, roughness, metallic, occlusion);
#ifndef IS_SCENERY
    // Some of the key bounces back from beside the camera, which keeps a face readable on its far side.
    float facing = max(dot(normal, normalize(eye - surface.position)), 0.0);
    light += 0.12 * key_colour * base.rgb * (1.0 - 0.8 * metallic) * occlusion * facing;
#endif
    write_pixel(vec4(finish(light + emission()), 1.0), base.a);
}
