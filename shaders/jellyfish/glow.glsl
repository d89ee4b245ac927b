// Output for translucent things in the water, premultiplied by alpha.
#include "tonemap.glsl"

out vec4 pixel;

// Adds `light`, and hides the fraction `occlusion` of what is behind. `opacity` fades both but greys the colour,
// so it is for edges; thin flesh should emit less light instead.
vec4 emit(vec3 light, float occlusion, float opacity) {
    vec3 encoded = finish(light);
    opacity = clamp(opacity, 0.0, 1.0);
#if HDR
    // Fades as it would on the display, so that a bright glow is not far denser than at low quality.
    vec3 faded = encoded * 0.42 / (0.42 + encoded * (1.0 - opacity));
    float brightest = max(encoded.r, max(encoded.g, encoded.b));
    return vec4(faded, max(occlusion, brightest / (0.4 + brightest))) * opacity;
#else
    return vec4(encoded, max(occlusion, max(encoded.r, max(encoded.g, encoded.b)))) * opacity;
#endif
}
