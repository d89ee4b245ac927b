// Output for translucent things in the water, premultiplied by alpha.
#include "tonemap.glsl"

out vec4 pixel;

// Adds `light`, and hides the fraction `occlusion` of what is behind. `opacity` fades both.
vec4 emit(vec3 light, float occlusion, float opacity) {
    vec3 encoded = finish(light);
    opacity = clamp(opacity, 0.0, 1.0);
#if HDR
    // Light fades as it would on the display, or a faint veil of it would burn out. Flesh glows more than it hides.
    float brightest = max(encoded.r, max(encoded.g, encoded.b));
    vec3 faded = encoded * (1.15 + 2.0 * occlusion) / (1.0 + 2.6 * brightest * (1.0 - opacity));
    return vec4(faded, occlusion) * opacity;
#else
    return vec4(encoded, max(occlusion, max(encoded.r, max(encoded.g, encoded.b)))) * opacity;
#endif
}
