// Output for diagrams in the world. Their ink is sRGB, and reaches the display unchanged at any quality.
#include "tonemap.glsl"

out vec4 pixel;

// Inverts `tonemap_to_srgb`, so that the pipeline gives `ink` back. The result is premultiplied by `coverage`.
vec4 encode_ink(vec3 ink, float coverage) {
    vec3 root = 5.5 - sqrt(30.25 - 10.0 * ink), colour = encode_light(inverse_filmic_curve(root * root));
#if HDR
    // Blended as light, a faint ink would be too bold and change its hue. Over grey, this blends much as sRGB does.
    const vec3 GREY = vec3(0.1);
    vec3 wanted = inverse_filmic_curve(mix(filmic_curve(GREY), root * root, coverage * (0.3 + 0.7 * coverage)));
    float opacity = perceptual_opacity(colour, coverage);
    return vec4(max(wanted - (1.0 - opacity) * GREY, 0.0), opacity);
#else
    return vec4(colour, 1.0) * coverage;
#endif
}
