// Diffuse shading under the sun and the sky.
#include "surface.glsl"
#include "lighting.glsl"

// `sky_visibility` is the ambient occlusion term and `sun_visibility` the shadow term: each is 0 where hidden.
vec3 shade_daylight(vec3 colour, vec3 normal, float sky_visibility, float sun_visibility) {
    vec3 ambient = mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y)
        + fill_colour * max(dot(normal, fill_direction), 0.0);
    float n_dot_l = max(dot(normal, key_direction), 0.0);
    return colour * (ambient * sky_visibility + key_colour * n_dot_l * sun_visibility * (0.4 + 0.6 * sky_visibility));
}
