// Matt surfaces under the sun and the sky.
#include "surface.glsl"
#include "lighting.glsl"

// `openness` is how much of the sky the point sees, and `sun` how much of the sun.
vec3 daylit(vec3 colour, vec3 normal, float openness, float sun) {
    vec3 ambient = mix(ground_colour, sky_colour, 0.5 + 0.5 * normal.y) + fill_colour * max(dot(normal, fill_direction), 0.0);
    float towards_sun = max(dot(normal, key_direction), 0.0);
    return colour * (ambient * openness + key_colour * towards_sun * sun * (0.4 + 0.6 * openness));
}
