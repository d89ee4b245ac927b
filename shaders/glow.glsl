// The last step of a translucent thing in the water: it adds `light`, and hides `cover` of what is behind.
// `opacity` fades both, and greys the colour, so it is for edges; thin flesh should give less light instead.
#include "finish.glsl"

vec4 glow(vec3 light, float cover, float opacity) {
    vec3 shown = finish(light);
    return vec4(shown, max(cover, max(shown.r, max(shown.g, shown.b)))) * clamp(opacity, 0.0, 1.0);
}
