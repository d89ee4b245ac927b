// A person in the crowd. The tint is the colour of the top, and its alpha seeds the trousers, skin and hair.
// `roughness` holds the index of the material instead.
#include "daylight.glsl"

void main() {
    vec3 random = fract(surface.colour.a * vec3(1.0, 7.0, 23.0));
    vec3 trousers = mix(vec3(0.018, 0.026, 0.05), vec3(0.3, 0.25, 0.18), random.x * random.x * random.x * random.x);
    vec3 skin = mix(vec3(0.72, 0.44, 0.29), vec3(0.13, 0.058, 0.03), random.y);
    vec3 hair = mix(vec3(0.012, 0.01, 0.01), vec3(0.2, 0.1, 0.035), random.z * random.z * (1.0 - random.y));
    float material = surface.roughness;
    vec3 colour = material < 0.5 ? surface.colour.rgb : material < 1.5 ? trousers : material < 2.5 ? skin : hair;

    vec3 normal = normalize(surface.normal);
    float sky_visibility = min(0.7 + 0.35 * surface.position.y, 1.1);
    // Shadows are cast by a coarser figure, which may stick out of this one a little.
    float sun = key_visibility(surface.position + 0.07 * key_direction, normal);
    pixel = vec4(finish(shade_daylight(colour, normal, sky_visibility, sun)), 1.0);
}
