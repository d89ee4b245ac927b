// Output for translucent things in the water, premultiplied by alpha.
#include "tonemap.glsl"

out vec4 pixel;

// Adds `light`, and hides the fraction `occlusion` of what is behind. `opacity` fades both but greys the colour,
// so it is for edges; thin flesh should emit less light instead.
vec4 emit(vec3 light, float occlusion, float opacity) {
    vec3 encoded = finish(light);
    return vec4(encoded, max(occlusion, max(encoded.r, max(encoded.g, encoded.b)))) * clamp(opacity, 0.0, 1.0);
}
