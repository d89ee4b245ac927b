// The default material: the vertex colour with a GGX highlight, under the key, fill and rim lights and the sky.
#include "surface.glsl"
#include "lighting.glsl"
#include "ggx.glsl"

void main() {
    vec3 normal = normalize(surface.normal), view = normalize(eye - surface.position);
    float grazing = 1.0 - max(dot(normal, view), 0.0);
    vec3 key = key_colour * key_visibility(surface.position, normal);
    vec3 ambient = mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y);

    float n_dot_l = max(dot(normal, key_direction), 0.0);
    vec3 diffuse = key * n_dot_l * smoothstep(0.0, 0.3, n_dot_l) + ambient
        + fill_colour * max(0.7 * dot(normal, fill_direction) + 0.3, 0.0);
    vec3 rim = rim_colour * max(dot(normal, rim_direction) + 0.12, 0.0) * grazing;
    vec3 specular = key * ggx_specular(normal, view, key_direction, surface.roughness)
        + ambient * (0.04 + 0.8 * grazing * grazing * grazing);
    pixel = vec4(finish(surface.colour.rgb * diffuse + specular + rim * (0.25 + 0.75 * surface.colour.rgb)), 1.0);
}
