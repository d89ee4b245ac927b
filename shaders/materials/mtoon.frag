// VRM's MToon material: a lit colour and a shade colour with a sharp edge between them, a rim and a matcap.
#include "material.glsl"

uniform sampler2D shade_texture, matcap_texture;

const float SELF_SHADOW_BIAS = 0.12;  // metres; shadows from nearer things, such as a fringe, would blotch the face

void main() {
    vec3 normal = shading_normal(), view = normalize(eye - surface.position);
    vec4 base = base_colour();
    float half_edge = max(1.0 - SHADING_TOONY, 0.015);
    // The light is bent towards the camera, or a key from behind would leave everything in shade.
    vec3 to_light = normalize(key_direction + 0.6 * view);
    float lit = clamp(0.5 + 0.5 * (dot(normal, to_light) + SHADING_SHIFT) / half_edge, 0.0, 1.0);
    lit *= smoothstep(0.3, 0.7, key_visibility(surface.position + SELF_SHADOW_BIAS * key_direction, normal));
    vec3 shade = SHADE_COLOUR * sample_texture(shade_texture).rgb * surface.colour.rgb + 0.06 * base.rgb;
    vec3 colour = mix(shade, base.rgb, lit);

    float grazing = 1.0 - max(dot(normal, view), 0.0);
    vec3 right = normalize(vec3(view.z, 0.0, -view.x + 1e-6));
    vec2 matcap_uv = 0.5 + 0.495 * vec2(dot(right, normal), -dot(cross(view, right), normal));
    vec3 parametric_rim = RIM_COLOUR * pow(clamp(grazing + RIM_LIFT, 1e-4, 1.0), RIM_FRESNEL_POWER);
    colour += MATCAP * texture(matcap_texture, matcap_uv).rgb + parametric_rim;
    vec3 rim_light = 0.3 * rim_colour * base.rgb * smoothstep(0.3, 0.4, grazing * dot(normal, rim_direction));
    pixel = vec4(finish(colour * toon_light() + rim_light + EMISSIVE * sample_texture(emissive_texture).rgb), base.a);
}
